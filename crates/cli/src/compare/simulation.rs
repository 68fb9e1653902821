//! The error rates, on seeded simulations with every kind of noise that machines have.

use fastrand::Rng;

use ash_profiler::Verdict;

use super::comparison::{Comparison, Question};
use super::gate::{Gate, gate};
use super::outcome::Outcome;
use super::row::Row;
use super::runs::{Design, FRAME, FRAME_ON_GPU, Identity, Run, Runs};
use super::stopping::look;
use super::sweep::Sweep;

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
    /// One time in this many is a spike.
    spike_odds: u32,
}

impl Machine {
    fn new(seed: u64, spike_odds: u32) -> Self {
        let mut rng = Rng::with_seed(seed);
        let noise = Vec::from_iter((0..1000).map(|_| (0.1 * normal(&mut rng)).exp()));
        let (warmth, clock) = (1.0, 1.0);
        Self {
            rng,
            noise,
            warmth,
            clock,
            spike_odds,
        }
    }

    /// It drifts by 20% over ten rounds, and its clock jumps by up to 30% every 200 frames or so.
    fn next_frame(&mut self) -> f64 {
        self.warmth += 0.2 / (2 * ROUNDS * FRAMES) as f64;
        if self.rng.u32(..200) == 0 {
            self.clock = 1.0 + 0.3 * self.rng.f64();
        }
        self.warmth * self.clock
    }

    /// There is 10% of noise, and spikes of up to ten times.
    fn disturb(&mut self, time: f64) -> f64 {
        let spike = match self.rng.u32(..self.spike_odds) {
            0 => 1.0 + 9.0 * self.rng.f64(),
            _ => 1.0,
        };
        time * spike * self.noise[self.rng.usize(..self.noise.len())]
    }
}

/// What a side does differently.
#[derive(Clone, Copy)]
enum Change {
    None,
    /// One section takes this many times as long.
    Section(f64),
    All(f64),
    /// That section is ten times as slow in every 60th frame, or in one of 60 frames at random.
    Spikes,
    RandomSpikes,
}

/// One run of one side.
struct Process {
    /// Each section's node and true time, with the bias that the process has for it.
    sections: [(usize, f64); SECTIONS.len()],
    change: Change,
    /// Where its rhythm starts.
    phase: usize,
    run: Run,
}

impl Process {
    fn start(runs: &mut Runs, machine: &mut Machine, change: Change) -> Self {
        let sections = std::array::from_fn(|index| {
            let identity = Identity {
                name: index.to_string(),
                ..Identity::default()
            };
            let bias = if SECTIONS[index] < 1.0 { 0.05 } else { 0.003 };
            let time = 1e6 * SECTIONS[index] * (bias * normal(&mut machine.rng)).exp();
            (runs.child(FRAME, identity).unwrap(), time)
        });
        Self {
            sections,
            change,
            phase: machine.rng.usize(..8),
            run: Run::default(),
        }
    }

    /// Every other frame is heavier, and every eighth much heavier.
    fn play_frame(&mut self, machine: &mut Machine) {
        let frame = self.run.extent.frames;
        self.run.extent.frames += 1;
        let rhythm = [1.5, 1.0, 1.1, 1.0, 1.1, 1.0, 1.1, 1.0][(self.phase + frame as usize) % 8];
        let (slowness, mut sum) = (rhythm * machine.next_frame(), 0.0);
        for (index, (node, time)) in self.sections.into_iter().enumerate() {
            let factor = match (self.change, index) {
                (Change::All(factor), _) | (Change::Section(factor), CHANGED) => factor,
                (Change::Spikes, CHANGED) if frame % 60 == 59 => 10.0,
                (Change::RandomSpikes, CHANGED) if machine.rng.u32(..60) == 0 => 10.0,
                _ => 1.0,
            };
            let time = machine.disturb(time * slowness * factor);
            self.run.series(node).samples.push((frame, time));
            sum += time;
        }
        self.run.series(FRAME_ON_GPU).samples.push((frame, sum));
        let interval = sum + machine.disturb(1e6);
        self.run.series(FRAME).samples.push((frame, interval));
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    Turns,
    OneAfterAnother,
    /// Ten old recordings are made, and then ten new ones.
    Stored,
}

#[derive(Clone, Copy)]
struct Case {
    order: Order,
    /// Of each side after the first.
    changes: &'static [Change],
    /// Without it, rounds go on until it is clear.
    rounds: Option<usize>,
    spike_odds: u32,
    fail_above: Option<f64>,
}

const PLAIN: Case = Case {
    order: Order::Turns,
    changes: &[Change::None],
    rounds: None,
    spike_odds: 50,
    fail_above: None,
};

/// Also gives the number of rounds.
fn simulate(seed: u64, case: Case) -> (Sweep, usize) {
    let mut machine = Machine::new(seed, case.spike_odds);
    let changes = [&[Change::None], case.changes].concat();
    let mut sides = Vec::from_iter(changes.iter().map(|_| Runs::default()));
    let mut together = |sides: &mut [Runs], players: &[usize]| {
        let start = |&side: &usize| {
            (
                side,
                Process::start(&mut sides[side], &mut machine, changes[side]),
            )
        };
        let mut processes = Vec::from_iter(players.iter().map(start));
        let mut turns = Vec::from_iter(0..players.len());
        for _ in 0..FRAMES {
            machine.rng.shuffle(&mut turns);
            turns
                .iter()
                .for_each(|&it| processes[it].1.play_frame(&mut machine));
        }
        processes
            .into_iter()
            .for_each(|(side, process)| sides[side].add(process.run));
    };
    let question = Question {
        same_within: 0.01,
        fail_above: case.fail_above,
    };
    if case.order == Order::Stored {
        (0..2 * ROUNDS).for_each(|place| together(&mut sides, &[place / ROUNDS]));
        let places = |side| Vec::from_iter((0..ROUNDS).map(|it| (side * ROUNDS + it) as f64));
        let design = Design::Stored([places(0), places(1)]);
        return (Sweep::new(&sides, &design, question, 1.0), ROUNDS);
    }
    let mut order = Vec::from_iter(0..sides.len());
    let at_once = if case.order == Order::Turns {
        order.len()
    } else {
        1
    };
    loop {
        order
            .chunks(at_once)
            .for_each(|players| together(&mut sides, players));
        order.rotate_left(1);
        let sweep = match case.rounds {
            Some(all) if sides[0].count() < all => None,
            Some(_) => Some(Sweep::new(&sides, &Design::Rounds, question, 1.0)),
            None => look(&sides, question, false),
        };
        if let Some(sweep) = sweep {
            return (sweep, sides[0].count());
        }
    }
}

/// The share of comparisons of which `holds` is true, and their mean number of rounds. The manual's
/// figures are for `SIMULATIONS=1000`.
fn rate(count: u64, case: Case, holds: impl Fn(&Sweep) -> bool) -> (f64, f64) {
    let count = std::env::var("SIMULATIONS").map_or(count, |it| it.parse().unwrap());
    let (mut hits, mut rounds) = (0, 0);
    for (sweep, used) in (0..count).map(|seed| simulate(seed, case)) {
        (hits, rounds) = (hits + usize::from(holds(&sweep)), rounds + used);
    }
    let rates = (hits as f64 / count as f64, rounds as f64 / count as f64);
    println!("{:?}: {rates:?}", std::thread::current().name());
    rates
}

fn has_alarm(sweep: &Sweep) -> bool {
    let rows = sweep.comparisons.iter().flat_map(Comparison::rows);
    rows.chain(sweep.ranking.iter().map(|it| &it.row))
        .any(|row| row.outcome.is_a_change())
}

fn changed_row(sweep: &Sweep) -> &Row {
    let mut rows = sweep.comparisons[0].sections.iter();
    rows.find(|row| row.identity.name == CHANGED.to_string())
        .unwrap()
}

fn is_found(sweep: &Sweep) -> bool {
    changed_row(sweep).outcome == Outcome::Compared(Verdict::Slower)
}

#[test]
fn identical_programs_seldom_raise_an_alarm_in_any_row_at_any_look() {
    assert!(rate(40, PLAIN, has_alarm).0 <= 0.05);
}

#[test]
fn identical_programs_seldom_raise_an_alarm_beside_a_busy_process() {
    let case = Case {
        spike_odds: 4,
        ..PLAIN
    };
    assert!(rate(20, case, has_alarm).0 <= 0.05);
}

#[test]
fn identical_programs_seldom_raise_an_alarm_in_ten_rounds() {
    let case = Case {
        rounds: Some(ROUNDS),
        ..PLAIN
    };
    // With one look the rate is near its limit, and so few seeds can exceed that.
    assert!(rate(100, case, has_alarm).0 <= 0.08);
}

#[test]
fn a_machine_that_warms_up_seldom_raises_an_alarm_one_after_another() {
    let case = Case {
        order: Order::OneAfterAnother,
        ..PLAIN
    };
    assert!(rate(20, case, has_alarm).0 <= 0.05);
}

#[test]
fn a_machine_that_warms_up_seldom_raises_an_alarm_between_recordings() {
    let case = Case {
        order: Order::Stored,
        ..PLAIN
    };
    // No method can allow for the clock's jumps between the two sets.
    assert!(rate(60, case, has_alarm).0 <= 0.1);
}

#[test]
fn three_percent_is_found() {
    let case = Case {
        changes: &[Change::Section(1.03)],
        ..PLAIN
    };
    assert!(rate(20, case, is_found).0 >= 0.95);
}

#[test]
fn twice_the_work_is_settled_in_under_four_rounds() {
    let case = Case {
        changes: &[Change::All(2.0)],
        ..PLAIN
    };
    let is_slower =
        |it: &Sweep| it.comparisons[0].headline().outcome == Outcome::Compared(Verdict::Slower);
    let (found, rounds) = rate(100, case, is_slower);
    assert!(found == 1.0 && rounds < 4.0);
}

#[test]
fn a_tenfold_spike_in_every_60th_frame_is_named_and_fails() {
    let case = Case {
        changes: &[Change::Spikes],
        fail_above: Some(0.03),
        ..PLAIN
    };
    let fails = |sweep: &Sweep| {
        let has_failed = matches!(gate(&sweep.comparisons[0]), Some(Gate::Failed(_)));
        has_failed && is_found(sweep) && changed_row(sweep).is_in_few_frames
    };
    assert!(rate(20, case, fails).0 >= 0.95);
}

#[test]
fn spikes_are_found_without_a_limit_too() {
    let case = Case {
        changes: &[Change::Spikes],
        ..PLAIN
    };
    assert!(rate(20, case, is_found).0 >= 0.95);
}

#[test]
fn spikes_in_other_frames_each_time_are_often_found_by_the_mean() {
    let case = Case {
        changes: &[Change::RandomSpikes],
        ..PLAIN
    };
    assert!(rate(10, case, is_found).0 >= 0.4);
}

#[test]
fn a_true_slowdown_is_never_passed() {
    let case = Case {
        changes: &[Change::Section(1.04)],
        fail_above: Some(0.03),
        rounds: Some(5),
        ..PLAIN
    };
    let passes = |it: &Sweep| matches!(gate(&it.comparisons[0]), Some(Gate::Passed { .. }));
    assert_eq!(rate(40, case, passes).0, 0.0);
}

#[test]
fn a_sweep_names_the_best() {
    let case = Case {
        changes: &[Change::All(0.9), Change::All(0.8), Change::All(1.2)],
        ..PLAIN
    };
    assert!(rate(20, case, |sweep| sweep.contenders() == [2]).0 >= 0.95);
}
