//! A sign test that may be looked at after every sample.
//!
//! Samples fall on either side of their true median like tosses of a fair coin. The evidence against
//! a supposed median is how much likelier their sides are under a coin of unknown bias, drawn from a
//! beta distribution, than under a fair one. For the true median, the chance that this evidence *ever*
//! reaches `1 / rate` is at most `rate` (Ville's inequality).

use std::f64::consts::LN_2;

use special::Beta;

/// Both parameters of the beta distribution. More finds small biases sooner, and large ones later.
const PRIOR: f64 = 2.0;

/// The fewest of `samples` that each side of the true median has. The chance that this is wrong for
/// any number of samples at all is at most `error_rate`. It is 0 while there are too few to tell.
pub(super) fn fewest_on_a_side(samples: u64, error_rate: f64) -> u64 {
    let is_ruled_out = |side: u64| {
        let biased = (PRIOR + side as f64).ln_beta(PRIOR + (samples - side) as f64);
        let log_evidence = biased - PRIOR.ln_beta(PRIOR) + samples as f64 * LN_2;
        log_evidence >= -error_rate.ln()
    };
    // The evidence falls as the sides even out.
    let (mut low, mut high) = (0, samples / 2);
    while low < high {
        let middle = low.midpoint(high);
        if is_ruled_out(middle) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Follows every sequence of fair tosses at once, so the sum is exact.
    #[test]
    fn a_fair_coin_is_seldom_ruled_out_however_often_it_is_looked_at() {
        let (mut by_heads, mut ruled_out) = (vec![1.0], 0.0);
        for tosses in 1..=3_000 {
            by_heads.push(0.0);
            for heads in (0..=tosses).rev() {
                let from_below = if heads > 0 { by_heads[heads - 1] } else { 0.0 };
                by_heads[heads] = (by_heads[heads] + from_below) / 2.0;
            }
            for side in 0..fewest_on_a_side(tosses as u64, 0.05) as usize {
                ruled_out += std::mem::take(&mut by_heads[side]);
                ruled_out += std::mem::take(&mut by_heads[tosses - side]);
            }
        }
        assert!((0.025..0.05).contains(&ruled_out), "{ruled_out}");
    }
}
