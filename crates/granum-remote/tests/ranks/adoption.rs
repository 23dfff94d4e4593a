//! An application that starts MPI itself, and lends Granum a part of its ranks.

use std::ffi::c_int;
use std::ptr::null_mut;

use granum::{Result, Sum};
use granum_remote::World;
use libloading::os::unix::{Library, RTLD_GLOBAL, RTLD_NOW};

/// Calls a function whose arguments all travel in registers, where a handle of either kind fits.
macro_rules! mpi {
    ($library:ident.$name:ident($($argument:expr => $ty:ty),*)) => {
        // SAFETY: the types are the function's, and the arguments are valid.
        assert_eq!(0, unsafe {
            let name = stringify!($name).as_bytes();
            $library.get::<unsafe extern "C" fn($($ty),*) -> c_int>(name).unwrap()($($argument),*)
        })
    };
}

pub fn run(level: &str) -> Result<String> {
    let adopt = |communicator, body: &dyn Fn(&World) -> Result<Vec<usize>>| {
        // SAFETY: the communicator is valid if MPI is running, and only this thread calls it.
        unsafe { World::adopt(communicator, body) }
    };
    let refusal = |communicator| adopt(communicator, &|_| unreachable!()).unwrap_err().to_string();
    assert!(refusal(0).ends_with("the application has loaded none"));

    let is_open_mpi = std::env::var_os("OMPI_COMM_WORLD_SIZE").is_some();
    let file = if is_open_mpi { "libmpi.so.40" } else { "libmpich.so.12" };
    // SAFETY: its initialisers have no preconditions.
    let library = unsafe { Library::open(Some(file), RTLD_NOW | RTLD_GLOBAL) }.unwrap();
    // SAFETY: only its address is taken.
    let everyone = unsafe { library.get::<*mut u8>(b"ompi_mpi_comm_world") };
    let everyone = everyone.map_or(0x4400_0000, |symbol| symbol.expose_provenance());
    assert!(refusal(everyone).ends_with("the application has not started it"));

    let (wanted, mut given, mut rank, mut half) =
        (if level == "funneled" { 1 } else { 3 }, 0, 0, 0);
    mpi!(library.MPI_Init_thread(
        null_mut() => *mut u8, null_mut() => *mut u8, wanted => c_int, &mut given => *mut c_int
    ));
    assert_eq!(given, wanted);
    mpi!(library.MPI_Comm_rank(everyone => usize, &mut rank => *mut c_int));
    mpi!(library.MPI_Comm_split(
        everyone => usize, rank % 2 => c_int, -rank => c_int, &mut half => *mut usize
    ));

    let members = adopt(half, &|world| {
        assert!(refusal(half).ends_with("already in a world"));
        crate::cases::run(world, "serial")?;
        world.gather(rank as usize)
    })?;
    assert_eq!(members, if rank == 1 { vec![1] } else { vec![2, 0] });
    if level == "funneled" {
        let refusal = std::thread::scope(|scope| scope.spawn(|| refusal(half)).join().unwrap());
        assert!(refusal.contains("allows only the thread that started it"));
    }

    let line = World::run(|world| {
        assert_eq!(world.reduce(Sum, rank)?, 3);
        Ok(format!("{world:?}"))
    })?;
    mpi!(library.MPI_Barrier(everyone => usize));
    // Over TCP, MPICH 4.0 hangs if one rank finalizes while another still polls.
    std::thread::sleep(std::time::Duration::from_millis(400));
    mpi!(library.MPI_Finalize());
    assert!(World::run(|_| Ok(())).unwrap_err().to_string().starts_with("MPI has ended"));
    Ok(line)
}
