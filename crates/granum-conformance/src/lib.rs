//! The conformance suite that every back end of Granum passes.
