//! Where a matrix has its entries.

use granum::linalg::HostMatrix;

use super::canvas::{Canvas, INK, PLOT_WIDTH, round_ticks};

/// Larger matrices put a block of entries in each cell, which bounds the size of the picture.
const MAX_CELLS: usize = 300;
/// Even a single row or column stays visible.
const MIN_SIDE: f64 = 16.0;
/// From the emptiest filled cell to the fullest.
const OPACITIES: [f64; 4] = [0.45, 0.6, 0.8, 1.0];

pub fn spy<T: Copy>(title: &str, matrix: &HostMatrix<T>) -> String {
    let [rows, cols] = matrix.shape();
    let longest = rows.max(cols).max(1);
    let block = longest.div_ceil(MAX_CELLS);
    let [height, width] =
        [rows, cols].map(|n| (PLOT_WIDTH * n as f64 / longest as f64).max(MIN_SIDE));

    let mut subtitle = format!("{rows} × {cols}, {} entries", matrix.nnz());
    if block > 1 {
        subtitle += &format!("; blocks of {block} × {block}, darker when fuller");
    }
    let mut canvas = Canvas::new([width, height], title, &subtitle);

    let [down, across] = [rows, cols].map(|n| n.div_ceil(block).max(1));
    let mut counts = vec![0usize; down * across];
    for (row, column, _) in matrix.entries() {
        counts[row / block * across + column / block] += 1;
    }
    let scale = format!("scale({} {})", width / across as f64, height / down as f64);
    for (outline, opacity) in outlines_by_shade(&counts, across).iter().zip(OPACITIES) {
        if !outline.is_empty() {
            let paint =
                format!(r#"fill="{INK}" fill-opacity="{opacity}" shape-rendering="crispEdges""#);
            canvas.path(outline, &format!(r#"{paint} transform="{scale}""#));
        }
    }

    for (x, label) in ticks(cols, width) {
        canvas.x_tick(x, &label);
    }
    for (y, label) in ticks(rows, height) {
        canvas.y_tick(y, &label);
    }
    canvas.finish()
}

/// One path for each shade, with a rectangle for each run of cells.
fn outlines_by_shade(counts: &[usize], across: usize) -> [String; OPACITIES.len()] {
    let fullest = counts.iter().copied().max().unwrap_or(0).max(1);
    let shade = |count: usize| (count * OPACITIES.len()).div_ceil(fullest).checked_sub(1);
    let mut outlines = OPACITIES.map(|_| String::new());
    for (y, cells) in counts.chunks(across).enumerate() {
        let mut x = 0;
        for run in cells.chunk_by(|&a, &b| shade(a) == shade(b)) {
            if let Some(shade) = shade(run[0]) {
                outlines[shade] += &format!("M{x} {y}h{0}v1h-{0}z", run.len());
            }
            x += run.len();
        }
    }
    outlines
}

/// Indices count from 1, as in the file, and stand at the middle of their row or column.
fn ticks(extent: usize, side: f64) -> impl Iterator<Item = (f64, String)> {
    const SPACING: f64 = 90.0;
    let mut indices: Vec<_> =
        round_ticks(extent, (side / SPACING) as usize).map(|i| i.max(1)).collect();
    indices.dedup();
    (indices.into_iter().filter(move |&index| index <= extent))
        .map(move |index| ((index as f64 - 0.5) * side / extent as f64, index.to_string()))
}
