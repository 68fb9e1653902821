//! The roofline: each kernel's rate of arithmetic over its flops for a byte, under the device's peaks.

use ash_profiler_core::model::Peaks;
use ash_profiler_core::report::KernelReport;

/// The edges of the plot in the picture's units, as `kernels.html` has them.
const ACROSS: [f64; 2] = [56.0, 450.0];
const UP: [f64; 2] = [250.0, 14.0];
const MOST_DECADES: i32 = 9;

pub struct Roofline {
    /// Each with its place and its label.
    pub x_ticks: Vec<(f64, String)>,
    pub y_ticks: Vec<(f64, String)>,
    /// The points of the peaks' line, and of that which plain kernels reach.
    pub roofs: [String; 2],
    /// Each with the kernel's index. The costliest is last, and so on top.
    pub dots: Vec<(usize, f64, f64)>,
}

/// From one power of ten to another.
struct Axis {
    powers: [i32; 2],
    ends: [f64; 2],
}

impl Axis {
    fn around(values: impl Iterator<Item = f64> + Clone, ends: [f64; 2]) -> Self {
        let logs = values.filter(|it| it.is_normal()).map(f64::log10);
        let high = (logs.clone().fold(f64::MIN, f64::max) + 0.1).ceil() as i32;
        let low = (logs.fold(f64::MAX, f64::min) - 0.1).floor() as i32;
        let high = high.clamp(-400, 400);
        Self {
            powers: [low.clamp(high - MOST_DECADES, high - 1), high],
            ends,
        }
    }

    fn place(&self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.powers.map(f64::from), self.ends);
        let part = ((value.log10() - low) / (high - low)).clamp(0.0, 1.0);
        ((start + part * (end - start)) * 10.0).round() / 10.0
    }

    fn ticks(&self) -> Vec<(f64, String)> {
        let tick = |power: i32| {
            let label = match power {
                -3..=4 => format!("{:.*}", (-power).max(0) as usize, 10_f64.powi(power)),
                _ => format!("1e{power}"),
            };
            (self.place(10_f64.powi(power)), label)
        };
        (self.powers[0]..=self.powers[1]).map(tick).collect()
    }
}

impl Roofline {
    /// A kernel without flops or without a time has no place on it. One without bytes is at its right edge.
    pub fn new(kernels: &[KernelReport], peaks: &Peaks) -> Self {
        let points = kernels.iter().enumerate().filter_map(|(index, kernel)| {
            let rate = kernel.flops_per_second.filter(|&it| it > 0.0)?;
            Some((
                index,
                kernel.flops_per_byte().unwrap_or(f64::INFINITY),
                rate / 1e9,
            ))
        });
        let roofs = [
            [peaks.flops_per_second, peaks.bytes_per_second],
            [peaks.plain_flops_per_second, peaks.plain_bytes_per_second],
        ];
        let roofs = roofs.map(|rates| rates.map(|rate| rate / 1e9));
        let knees = roofs
            .into_iter()
            .flat_map(|[flops, bytes]| [0.3, 3.0].map(|it| it * flops / bytes));
        let x = Axis::around(points.clone().map(|it| it.1).chain(knees), ACROSS);
        let [left, right] = x.powers.map(|power| 10_f64.powi(power));
        let roof_ends = roofs
            .into_iter()
            .flat_map(|[flops, bytes]| [flops, bytes * left]);
        let y = Axis::around(points.clone().map(|it| it.2).chain(roof_ends), UP);
        let roof = |[flops, bytes]: [f64; 2]| {
            let corners = [(left, bytes * left), (flops / bytes, flops), (right, flops)];
            corners
                .map(|(across, up)| format!("{},{}", x.place(across), y.place(up)))
                .join(" ")
        };
        Self {
            x_ticks: x.ticks(),
            y_ticks: y.ticks(),
            roofs: roofs.map(roof),
            dots: (points
                .rev()
                .map(|(index, across, up)| (index, x.place(across), y.place(up))))
            .collect(),
        }
    }
}
