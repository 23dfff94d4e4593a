//! The kernel IR of Granum, with its CUDA, HIP and OpenCL C printer.

/// A language that device code is printed in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Dialect {
    /// CUDA C++, for NVRTC.
    Cuda,
    /// HIP C++, for hiprtc.
    Hip,
    /// OpenCL C 1.2.
    OpenCl,
}
