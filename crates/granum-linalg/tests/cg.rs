//! What CG solves, what it refuses, and how it says that it failed.

mod common;

use common::{assert_refused, devices, matrix, vector};
use granum_core::prelude::*;
use granum_linalg::{Cg, Csr, HostMatrix, Outcome, Preconditioner, Status, Stop};

const BOTH: [Preconditioner; 2] = [Preconditioner::None, Preconditioner::Jacobi];

fn solve<T: Real>(
    dev: &Device,
    a: &Csr<T>,
    b: &[T],
    preconditioner: Preconditioner,
    stop: Stop,
) -> (Outcome, Vec<T>) {
    let mut x = View::zeros(dev, "x", [b.len()]).unwrap();
    let mut cg = Cg::new(dev, a, preconditioner).unwrap();
    let outcome = cg.solve(&vector(dev, "b", b), &mut x, stop, |_, _| {}).unwrap();
    (outcome, x.to_vec().unwrap())
}

/// A tridiagonal matrix with a rising diagonal, times `size`.
fn chain(dev: &Device, n: usize, size: f64) -> Csr<f64> {
    let diagonal = (0..n).map(|i| (i, i, (2.1 + i as f64) * size));
    let links = (1..n).flat_map(|i| [(i, i - 1, -size), (i - 1, i, -size)]);
    Csr::from_host(dev, HostMatrix::from_entries([n, n], diagonal.chain(links)).unwrap()).unwrap()
}

#[test]
fn a_small_system_is_solved_in_either_precision() {
    fn check<T: Real>(dev: &Device, preconditioner: Preconditioner) {
        let a = matrix(dev, &[[4.0, 1.0], [1.0, 3.0]].map(|row| row.map(T::of)));
        let tolerance = 16.0 * T::EPSILON.to_f64();
        let stop = Stop { tolerance, ..Stop::default() };
        let (outcome, x) = solve(dev, &a, &[T::of(6.0), T::of(7.0)], preconditioner, stop);
        assert_eq!((outcome.status, outcome.iterations), (Status::Converged, 2));
        assert!((x[0].to_f64() - 1.0).abs() + (x[1].to_f64() - 2.0).abs() < tolerance);
    }
    for dev in &devices() {
        for preconditioner in BOTH {
            check::<f64>(dev, preconditioner);
            check::<f32>(dev, preconditioner);
        }
    }
}

#[test]
fn scaling_by_powers_of_two_changes_no_digit() {
    for dev in &devices() {
        for preconditioner in BOTH {
            let run = |a_size, b_size| {
                solve(dev, &chain(dev, 50, a_size), &[b_size; 50], preconditioner, Stop::default())
            };
            let (outcome, x) = run(1.0, 1.0);
            assert_eq!(outcome.status, Status::Converged);
            for exponents in [[1000, 1000], [-960, -960], [900, 0], [-900, 0], [0, 900], [0, -900]]
            {
                let [a_size, b_size] = exponents.map(|exponent| 2f64.powi(exponent));
                let scaled = x.iter().map(|value| value * (b_size / a_size)).collect();
                assert_eq!(run(a_size, b_size), (outcome, scaled), "{exponents:?}");
            }
        }
    }
}

#[test]
fn the_observer_sees_every_iteration_and_a_solution_needs_none() {
    for dev in &devices() {
        let (a, b) = (chain(dev, 50, 1.0), vector(dev, "b", &[1.0; 50]));
        let mut x = vector(dev, "x", &[0.0; 50]);
        let mut cg = Cg::new(dev, &a, Preconditioner::Jacobi).unwrap();
        let mut seen = Vec::new();
        let outcome = cg.solve(&b, &mut x, Stop::default(), |k, r| seen.push((k, r))).unwrap();
        assert!(seen.iter().map(|(k, _)| *k).eq(0..=outcome.iterations));
        assert_eq!(seen[0].1, 1.0);
        assert!(seen[outcome.iterations].1 <= 1e-8 && seen[outcome.iterations - 1].1 > 1e-8);
        assert_eq!(cg.solve(&b, &mut x, Stop::default(), |_, _| {}).unwrap().iterations, 0);
    }
}

#[test]
fn a_zero_or_empty_right_hand_side_gives_zero() {
    let done = Outcome { status: Status::Converged, iterations: 0, residual: 0.0 };
    for dev in &devices() {
        for (n, preconditioner) in [0, 3].into_iter().flat_map(|n| BOTH.map(|p| (n, p))) {
            let zeros = vec![0.0; n];
            let result = solve(dev, &chain(dev, n, 1.0), &zeros, preconditioner, Stop::default());
            assert_eq!(result, (done, zeros));
        }
    }
}

#[test]
fn each_failure_has_its_status() {
    for dev in &devices() {
        for preconditioner in BOTH {
            let run = |a: &Csr<f64>, b: &[f64], stop| solve(dev, a, b, preconditioner, stop).0;
            let saddle = matrix(dev, &[[1.0, 2.0], [2.0, 1.0]]);
            assert_eq!(run(&saddle, &[1.0, 0.0], Stop::default()).status, Status::Indefinite);
            let tiny = matrix(dev, &[[1e-300]]);
            assert_eq!(run(&tiny, &[1e300], Stop::default()).status, Status::NotFinite);

            let a = chain(dev, 50, 1.0);
            let cut = run(&a, &[1.0; 50], Stop { max_iterations: 3, ..Stop::default() });
            assert_eq!((cut.status, cut.iterations), (Status::IterationLimit, 3));
            for tolerance in [1e-25, 0.0] {
                let floor = run(&a, &[1.0; 50], Stop { tolerance, ..Stop::default() });
                assert_eq!(floor.status, Status::Stagnated);
                assert!(floor.residual < 1e-14);
            }
        }
    }
}

#[test]
fn a_drifted_recurrence_is_restarted() {
    for dev in &devices() {
        let (a, b) = (chain(dev, 50, 1.0), vector(dev, "b", &[1.0; 50]));
        // Starting this far off, the first run loses the solution in rounding.
        let mut x = vector(dev, "x", &[1e14; 50]);
        let mut cg = Cg::new(dev, &a, Preconditioner::Jacobi).unwrap();
        let mut claims = 0;
        let outcome =
            cg.solve(&b, &mut x, Stop::default(), |_, r| claims += u32::from(r <= 1e-8)).unwrap();
        assert_eq!((outcome.status, claims), (Status::Converged, 2));
        assert!(outcome.residual <= 1e-8);
    }
}

#[test]
fn an_unfit_matrix_is_refused_by_name() {
    for dev in &devices() {
        let admit =
            |rows: &[[f64; 2]]| Cg::new(dev, &matrix(dev, rows), Preconditioner::Jacobi).map(drop);
        assert_refused(admit(&[[1.0, 0.0]]), "square matrix, but this one is 1 x 2");
        assert_refused(admit(&[[4.0, 1.0], [2.0, 4.0]]), "(1, 2) is 1.0 and entry (2, 1) is 2.0");
        assert_refused(admit(&[[4.0, 0.0], [2.0, 4.0]]), "(2, 1) is 2.0 and entry (1, 2) is 0.0");
        assert_refused(admit(&[[4e-200, 1e-200], [2e-200, 4e-200]]), "unsymmetric");
        assert_refused(admit(&[[4.0, 1.0], [f64::NAN, 4.0]]), "(2, 1) is NaN");
        assert_refused(admit(&[[4.0, 0.0], [0.0, f64::INFINITY]]), "(2, 2) is inf");
        assert_refused(admit(&[[4.0, 1.0], [1.0, 0.0]]), "zero or missing in row 2");
        assert_eq!(admit(&[[4.0, 0.1 + 0.2], [0.3, 4.0]]), Ok(()));
        assert_eq!(admit(&[[4.0, 1e-17], [0.0, 4.0]]), Ok(()));
    }
}

#[test]
fn unfit_arguments_are_refused() {
    for dev in &devices() {
        let a = chain(dev, 2, 1.0);
        let mut cg = Cg::new(dev, &a, Preconditioner::None).unwrap();
        let mut run = |b: &[f64], tolerance| {
            let stop = Stop { tolerance, ..Stop::default() };
            cg.solve(&vector(dev, "b", b), &mut vector(dev, "x", &[0.0; 2]), stop, |_, _| {})
        };
        assert_refused(
            run(&[1.0; 3], 1e-8),
            "cg: the matrix is 2 x 2, so `b` needs length 2, not 3",
        );
        assert_refused(run(&[1.0, f64::NAN], 1e-8), "infinite or NaN");
        assert_refused(run(&[1.0; 2], f64::NAN), "tolerance");
    }
}
