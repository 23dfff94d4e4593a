//! A solver's residual against its iterations, on a logarithmic scale.

use super::canvas::{Canvas, INK, PLOT_WIDTH, round_ticks};

const HEIGHT: f64 = 380.0;
/// Longer histories keep the extremes of each stretch, which bounds the size of the picture.
const MAX_STRETCHES: usize = 1200;

/// `residuals[k]` is the relative residual after `k` iterations.
pub fn residual_history(title: &str, subtitle: &str, residuals: &[f64], tolerance: f64) -> String {
    let mut canvas = Canvas::new([PLOT_WIDTH, HEIGHT], title, subtitle);
    canvas.axis_names("iteration", "‖r‖ / ‖b‖");

    let last = residuals.len().saturating_sub(1).max(1);
    let x_of = |iteration: usize| PLOT_WIDTH * iteration as f64 / last as f64;
    for iteration in round_ticks(last, 8) {
        canvas.x_tick(x_of(iteration), &iteration.to_string());
    }

    let (low, high) = decades(residuals.iter().copied().chain([tolerance]));
    // An exact zero lies on the lower edge.
    let y_of = |exponent: f64| HEIGHT * ((high - exponent) / (high - low)).min(1.0);
    for below_top in round_ticks((high - low) as usize, 12) {
        let exponent = high - below_top as f64;
        let y = y_of(exponent);
        canvas.path(&format!("M0 {y:.1}H{PLOT_WIDTH}"), r##"stroke="#e2e2e2""##);
        canvas.y_tick(y, &format!("1e{}", exponent as i32));
    }

    if tolerance > 0.0 {
        let y = y_of(tolerance.log10());
        canvas.path(
            &format!("M0 {y:.1}H{PLOT_WIDTH}"),
            r##"stroke="#b3541e" stroke-dasharray="6 4""##,
        );
        canvas.text([8.0, y - 6.0], r##"fill="#b3541e""##, &format!("tolerance {tolerance:e}"));
    }

    let points: Vec<_> = (extremes(residuals).into_iter())
        .map(|(iteration, residual)| {
            format!("{:.1} {:.1}", x_of(iteration), y_of(residual.log10()))
        })
        .collect();
    if let Some(end) = points.last() {
        let pen = format!(r#"fill="none" stroke="{INK}" stroke-linejoin="round""#);
        canvas.path(&format!("M{}", points.join("L")), &format!(r#"{pen} stroke-width="1.5""#));
        canvas
            .path(&format!("M{end}m-3 0a3 3 0 0 0 6 0a3 3 0 0 0-6 0"), &format!(r#"fill="{INK}""#));
    }
    canvas.finish()
}

/// The powers of ten that enclose 1 and the positive `values`, with room below.
fn decades(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let exponents = values.map(f64::log10).filter(|exponent| exponent.is_finite());
    let (low, high) = exponents.fold((0.0, 0.0), |(low, high), e| (e.min(low), e.max(high)));
    ((low - 0.1).floor(), high.ceil())
}

/// The first, last, lowest and highest finite value of each stretch, with their iterations.
fn extremes(residuals: &[f64]) -> Vec<(usize, f64)> {
    let finite: Vec<_> =
        residuals.iter().copied().enumerate().filter(|(_, r)| r.is_finite()).collect();
    let by_residual = |a: &&(usize, f64), b: &&(usize, f64)| a.1.total_cmp(&b.1);
    let mut kept = Vec::new();
    for stretch in finite.chunks(finite.len().div_ceil(MAX_STRETCHES).max(1)) {
        let (lowest, highest) =
            (stretch.iter().min_by(by_residual), stretch.iter().max_by(by_residual));
        kept.extend([stretch.first(), lowest, highest, stretch.last()].into_iter().flatten());
    }
    kept.sort_by_key(|&(iteration, _)| iteration);
    kept.dedup();
    kept
}
