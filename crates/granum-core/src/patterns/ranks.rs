//! Sums of ranks, which stable Rust cannot write in a type.

/// A number of axes, as a type.
pub struct Axes<const R: usize>;

/// `Axes<R>: Plus<N, Sum = Axes<K>>` says that `K` is `R + N`, and that `N` is 1 to `R`.
#[diagnostic::on_unimplemented(
    message = "a view with `{Self}` cannot have {N} of them cut in two",
    note = "each axis that is cut takes two indices, and a view has at most eight"
)]
pub trait Plus<const N: usize> {
    type Sum;
}

macro_rules! sums {
    ($($more:literal: $($rank:literal)*;)*) => {$($(
        impl Plus<$more> for Axes<$rank> {
            type Sum = Axes<{ $rank + $more }>;
        }
    )*)*};
}

sums! {
    1: 1 2 3 4 5 6 7;
    2: 2 3 4 5 6;
    3: 3 4 5;
    4: 4;
}

/// `Axes<R>: LessOne<Rest = Axes<K>>` says that `K` is `R - 1`.
#[diagnostic::on_unimplemented(message = "a view with `{Self}` has no axis to drop")]
pub trait LessOne {
    type Rest;
}

macro_rules! differences {
    ($($rank:literal)*) => {$(
        impl LessOne for Axes<$rank> {
            type Rest = Axes<{ $rank - 1 }>;
        }
    )*};
}

differences!(1 2 3 4 5 6 7 8);
