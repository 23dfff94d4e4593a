//! What a machine says about a device that it lacks, whichever libraries it has.

use granum_backend::{ErrorKind, cuda, hip, opencl};

#[test]
fn a_missing_device_says_what_to_install() {
    for open in [cuda::open, hip::open, opencl::open] {
        let error = open(usize::MAX).err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert!(error.to_string().contains("install"), "{error}");
    }
}

#[test]
fn a_list_of_devices_is_numbered_or_unavailable() {
    for (back_end, devices) in
        [("cuda", cuda::devices()), ("hip", hip::devices()), ("opencl", opencl::devices())]
    {
        match devices {
            Err(error) => assert_eq!(error.kind(), ErrorKind::Unavailable),
            Ok(devices) => {
                assert!(!devices.is_empty() && devices.is_sorted_by_key(|info| !info.is_gpu));
                for (index, info) in devices.iter().enumerate() {
                    assert_eq!(info.name, format!("{back_end}:{index}"));
                }
            }
        }
    }
}
