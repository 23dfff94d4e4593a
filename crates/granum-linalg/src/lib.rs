//! Sparse matrices, solvers and Matrix Market files for Granum.
