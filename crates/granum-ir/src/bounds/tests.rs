use super::*;
use crate::code::Location;
use crate::translate::Translator;

/// A translator with one parallel index of this type.
fn with_index(scalar: Scalar) -> (Translator, Operand) {
    let mut out = Translator::default();
    let var = out.variable(scalar, "i");
    out.prover.define_parallel_index(var, 0);
    (out, Operand::Var(scalar, var))
}

/// Claims that `index` is below the first argument word.
fn proof_for(mut out: Translator, index: Operand) -> Proof {
    let extent = out.word(0);
    out.prover.claim(index, extent);
    out.prover.proof
}

fn loaded(out: &mut Translator) -> Operand {
    let var = out.variable(Scalar::U64, "memory");
    out.compute(Scalar::U64, Op::Load(Location::Var(var, Vec::new())))
}

#[test]
fn an_offset_holds_up_to_the_last_element() {
    let (mut out, i) = with_index(Scalar::U64);
    let offset = out.word(1);
    let index = out.binary(BinaryOp::Sub, i, offset);
    let proof = proof_for(out, index);
    assert!(proof.is_complete() && proof.holds(&[10, 2], &[(2, 11)]));
    assert!(!proof.holds(&[10, 2], &[(2, 12)]));
    assert!(!proof.holds(&[10, 2], &[(1, 11)]));
    assert!(!proof.holds(&[0, 0], &[(0, 0)]));
}

#[test]
fn a_counter_stops_below_its_end() {
    let (mut out, i) = with_index(Scalar::U64);
    let counter = out.count(Operand::size(0), i, |_, counter| counter);
    let proof = proof_for(out, counter);
    assert!(proof.holds(&[10], &[(0, 10)]) && !proof.holds(&[10], &[(0, 11)]));
}

#[test]
fn a_loaded_index_is_a_gap_unless_something_bounds_it() {
    let mut out = Translator::default();
    let index = loaded(&mut out);
    assert!(!proof_for(out, index).is_complete());

    let mut out = Translator::default();
    let (any, bound) = (loaded(&mut out), out.word(1));
    let index = out.binary(BinaryOp::Rem, any, bound);
    let proof = proof_for(out, index);
    assert!(proof.is_complete() && proof.holds(&[10, 10], &[]) && !proof.holds(&[10, 11], &[]));
}

#[test]
fn a_proof_too_long_for_the_stack_is_as_exact() {
    let (mut out, i) = with_index(Scalar::U64);
    let index = (0..50).fold(i, |sum, _| out.binary(BinaryOp::Add, sum, Operand::size(1)));
    let proof = proof_for(out, index);
    assert!(proof.holds(&[60], &[(0, 9)]) && !proof.holds(&[60], &[(0, 10)]));
}

/// What a device computes before it wraps, or `None` where it faults.
fn exact(op: BinaryOp, a: i128, b: i128) -> Option<i128> {
    match op {
        BinaryOp::Add => Some(a + b),
        BinaryOp::Sub => Some(a - b),
        BinaryOp::Mul => Some(a.wrapping_mul(b)),
        BinaryOp::Div => a.checked_div(b),
        BinaryOp::Rem => a.checked_rem(b),
        BinaryOp::BitAnd => Some(a & b),
        BinaryOp::Min => Some(a.min(b)),
        _ => Some(a.max(b)),
    }
}

#[test]
fn an_interval_holds_every_result_of_its_operands() {
    use BinaryOp::*;
    for scalar in [Scalar::I8, Scalar::U8, Scalar::I64, Scalar::U64] {
        let (least, greatest) = scalar.limits();
        let points = [least, -3, -1, 0, 1, 2, 5, 16, greatest - 1, greatest];
        let within =
            |(low, high): Interval| points.into_iter().filter(move |at| (low..=high).contains(at));
        let intervals = within((least, greatest))
            .flat_map(|low| within((low, greatest)).map(move |high| (low, high)));
        let intervals = Vec::from_iter(intervals);
        let pairs = intervals.iter().flat_map(|&a| intervals.iter().map(move |&b| (a, b)));
        for (a, b) in pairs {
            for op in [Add, Sub, Mul, Div, Rem, BitAnd, Min, Max] {
                let (low, high) = fit(scalar, apply(op, a, b));
                for result in within(a).flat_map(|x| within(b).filter_map(move |y| exact(op, x, y)))
                {
                    let wrapped = scalar.value_of(result as u64);
                    assert!(
                        (low..=high).contains(&wrapped),
                        "{op:?} of {a:?} and {b:?} in {scalar:?}"
                    );
                }
            }
        }
    }
}
