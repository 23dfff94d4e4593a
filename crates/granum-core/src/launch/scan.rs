//! `parallel_scan`.
