//! Prices a European call by simulating paths of geometric Brownian motion, and checks the price
//! against the formula of Black and Scholes.

mod common;

use std::f64::consts::FRAC_1_SQRT_2;

use granum::prelude::*;
use granum::random::{Philox, Stream};

const PATHS: usize = 1 << 19;
/// Even, since normal numbers come in pairs.
const STEPS: usize = 32;

#[derive(Clone, Copy, Portable)]
struct Call {
    spot: f64,
    strike: f64,
    rate: f64,
    volatility: f64,
    years: f64,
}

#[portable]
impl Call {
    /// What the option pays at the end of one path, in today's money.
    fn payoff(&self, stream: &mut Stream) -> f64 {
        let step = self.years / STEPS as f64;
        let drift = (self.rate - 0.5 * self.volatility * self.volatility) * step;
        let spread = self.volatility * step.sqrt();
        let mut growth = 0.0;
        for _ in 0..STEPS / 2 {
            let (first, second) = stream.normal_pair::<f64>();
            growth += 2.0 * drift + spread * (first + second);
        }
        (self.spot * growth.exp() - self.strike).max(0.0) * (-self.rate * self.years).exp()
    }

    fn exact_price(&self) -> f64 {
        let chance_below = |x: f64| 0.5 * (-x * FRAC_1_SQRT_2).erfc();
        let spread = self.volatility * self.years.sqrt();
        let middle = ((self.spot / self.strike).ln() + self.rate * self.years) / spread;
        let cost = self.strike * (-self.rate * self.years).exp();
        self.spot * chance_below(middle + 0.5 * spread) - cost * chance_below(middle - 0.5 * spread)
    }
}

fn main() -> granum::Result<()> {
    let (dev, random) = (Device::from_env()?, Philox::new(1973));
    let call = Call { spot: 100.0, strike: 105.0, rate: 0.03, volatility: 0.25, years: 2.0 };
    let moments = kernel!(|path| {
        let payoff = call.payoff(&mut random.stream(path));
        [payoff, payoff * payoff]
    });
    let [mean, square] = dev.parallel_reduce("paths", 0..PATHS, Sum, moments)?.map(|sum| sum / PATHS as f64);

    let (error, exact) = (((square - mean * mean) / PATHS as f64).sqrt(), call.exact_price());
    println!("{PATHS} paths on {}: {mean:.4} ± {error:.4}, and exactly {exact:.4}", dev.name());
    assert!(error < 0.05 && (mean - exact).abs() < 4.0 * error, "the price is wrong");
    common::print_checksum([mean, square]);
    Ok(())
}
