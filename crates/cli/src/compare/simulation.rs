//! The error rates, on seeded simulations of ten rounds with every kind of noise that machines have.

use fastrand::Rng;

use ash_profiler::Verdict;

use super::comparison::Comparison;
use super::outcome::Outcome;
use super::runs::{Design, FRAME, FRAME_ON_GPU, Identity, Measured, Runs};

const ROUNDS: usize = 10;
const FRAMES: usize = 200;
/// In milliseconds. The second is the one that changes.
const SECTIONS: [f64; 8] = [6.0, 4.0, 2.0, 1.0, 0.5, 0.2, 0.1, 0.05];
const CHANGED: usize = 1;

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.f64()).ln()).sqrt() * (std::f64::consts::TAU * rng.f64()).cos()
}

/// How slow the machine is, from frame to frame.
struct Machine {
    rng: Rng,
    /// Drawing from these is quicker than making each anew.
    noise: Vec<f64>,
    warmth: f64,
    clock: f64,
}

impl Machine {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let noise = Vec::from_iter((0..1000).map(|_| (0.1 * normal(&mut rng)).exp()));
        let (warmth, clock) = (1.0, 1.0);
        Self {
            rng,
            noise,
            warmth,
            clock,
        }
    }

    /// It drifts by 20% over a comparison, and its clock jumps by up to 30% every 200 frames or so.
    fn next_frame(&mut self) -> f64 {
        self.warmth += 0.2 / (2 * ROUNDS * FRAMES) as f64;
        if self.rng.u32(..200) == 0 {
            self.clock = 1.0 + 0.3 * self.rng.f64();
        }
        self.warmth * self.clock
    }

    /// There is 10% of noise, and one time in fifty is a spike of up to ten times.
    fn disturb(&mut self, time: f64) -> f64 {
        let spike = match self.rng.u32(..50) {
            0 => 1.0 + 9.0 * self.rng.f64(),
            _ => 1.0,
        };
        time * spike * self.noise[self.rng.usize(..self.noise.len())]
    }
}

/// One run of one side.
struct Process {
    /// Each section's node and true time, with the bias that the process has for it.
    sections: [(usize, f64); SECTIONS.len()],
    frame: u64,
    /// Where its rhythm starts.
    phase: usize,
}

impl Process {
    fn start(runs: &mut Runs, machine: &mut Machine, slowdown: f64) -> Self {
        let sections = std::array::from_fn(|index| {
            let identity = Identity {
                name: index.to_string(),
                ..Identity::default()
            };
            let bias = if SECTIONS[index] < 1.0 { 0.05 } else { 0.003 };
            let change = if index == CHANGED { slowdown } else { 1.0 };
            let time = 1e6 * SECTIONS[index] * change * (bias * normal(&mut machine.rng)).exp();
            (runs.child(FRAME, identity), time)
        });
        let (frame, phase) = (0, machine.rng.usize(..8));
        Self {
            sections,
            frame,
            phase,
        }
    }

    /// Every other frame is heavier, and every eighth much heavier.
    fn play(&mut self, runs: &mut Runs, machine: &mut Machine, frames: usize) {
        for _ in 0..frames {
            self.frame += 1;
            let rhythm =
                [1.5, 1.0, 1.1, 1.0, 1.1, 1.0, 1.1, 1.0][(self.phase + self.frame as usize) % 8];
            let (slowness, mut sum) = (rhythm * machine.next_frame(), 0.0);
            for (node, time) in self.sections {
                let time = machine.disturb(time * slowness);
                runs.add_sample(node, self.frame, time);
                sum += time;
            }
            runs.add_sample(FRAME_ON_GPU, self.frame, sum);
            runs.add_sample(FRAME, self.frame, sum + machine.disturb(1e6));
        }
    }
}

#[derive(Clone, Copy)]
enum Order {
    Turns,
    OneAfterAnother,
    /// All the old recordings are made before all the new ones.
    Stored,
}

fn simulate(seed: u64, order: Order, slowdown: f64) -> Comparison {
    let mut machine = Machine::new(seed);
    let mut sides = [Runs::default(), Runs::default()];
    let slowdowns = [1.0, slowdown];
    let alone = |sides: &mut [Runs; 2], machine: &mut Machine, side: usize| {
        let runs = &mut sides[side];
        Process::start(runs, machine, slowdowns[side]).play(runs, machine, FRAMES);
        runs.end_run();
    };
    let mut design = Design::Rounds;
    match order {
        Order::Turns => {
            for _ in 0..ROUNDS {
                let mut processes = [0, 1]
                    .map(|side| Process::start(&mut sides[side], &mut machine, slowdowns[side]));
                for _ in 0..FRAMES {
                    let first = machine.rng.usize(..2);
                    for side in [first, 1 - first] {
                        processes[side].play(&mut sides[side], &mut machine, 1);
                    }
                }
                sides.iter_mut().for_each(Runs::end_run);
            }
        }
        Order::OneAfterAnother => {
            for side in (0..ROUNDS).flat_map(|round| [round % 2, 1 - round % 2]) {
                alone(&mut sides, &mut machine, side);
            }
        }
        Order::Stored => {
            (0..2 * ROUNDS).for_each(|place| alone(&mut sides, &mut machine, place / ROUNDS));
            let places = |side| Vec::from_iter((0..ROUNDS).map(|it| (side * ROUNDS + it) as f64));
            design = Design::Stored([places(0), places(1)]);
        }
    }
    let measured = Measured {
        sides,
        design,
        titles: Default::default(),
        method: String::new(),
        warnings: Vec::new(),
    };
    Comparison::new(measured, 0.01, None)
}

/// The share of comparisons of which each of `facts` holds.
fn rates<const N: usize>(
    (count, order, slowdown): (u64, Order, f64),
    facts: [fn(&Comparison) -> bool; N],
) -> [f64; N] {
    let mut totals = [0.0; N];
    for seed in 0..count {
        let comparison = simulate(seed, order, slowdown);
        for (total, fact) in totals.iter_mut().zip(facts) {
            *total += f64::from(fact(&comparison));
        }
    }
    let rates = totals.map(|total| total / count as f64);
    println!("{rates:?}");
    rates
}

fn has_alarm(comparison: &Comparison) -> bool {
    let mut verdicts = comparison.rows().map(|row| row.outcome);
    verdicts.any(|verdict| {
        matches!(
            verdict,
            Outcome::Compared(Verdict::Faster | Verdict::Slower)
        )
    })
}

#[test]
fn identical_programs_that_take_turns_seldom_raise_an_alarm_in_any_row() {
    let [alarms] = rates((400, Order::Turns, 1.0), [has_alarm]);
    assert!(alarms <= 0.05, "{alarms}");
}

#[test]
fn three_percent_is_found_and_all_intervals_together_cover_the_truth() {
    let finds = |comparison: &Comparison| {
        let mut rows = comparison.sections.iter();
        rows.any(|row| {
            row.identity.name == CHANGED.to_string()
                && row.outcome == Outcome::Compared(Verdict::Slower)
        })
    };
    let covers = |comparison: &Comparison| {
        comparison.sections.iter().all(|row| {
            let is_changed = row.identity.name == CHANGED.to_string();
            let [low, high] = row.interval.unwrap();
            (low..high).contains(if is_changed { &1.03 } else { &1.0 })
        })
    };
    let [found, covered] = rates((400, Order::Turns, 1.03), [finds, covers]);
    assert!(found >= 0.9 && covered >= 0.95, "{found} {covered}");
}

#[test]
fn a_machine_that_warms_up_seldom_raises_an_alarm_one_after_another() {
    let [alarms] = rates((200, Order::OneAfterAnother, 1.0), [has_alarm]);
    assert!(alarms <= 0.05, "{alarms}");
}

#[test]
fn a_machine_that_warms_up_seldom_raises_an_alarm_between_recordings() {
    let [alarms] = rates((200, Order::Stored, 1.0), [has_alarm]);
    // No method can allow for the clock's jumps between the two sets.
    assert!(alarms <= 0.1, "{alarms}");
}
