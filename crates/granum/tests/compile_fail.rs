//! Programs that must not compile, each beside the messages that it gets.
//!
//! After a change of wording, `TRYBUILD=overwrite cargo test -p granum --test compile_fail` renews
//! the `.stderr` files. Read the difference as a newcomer would.

#[test]
fn mistakes_are_compile_errors_that_explain_themselves() {
    trybuild::TestCases::new().compile_fail("tests/compile_fail/*/*.rs");
}
