//! Contestants that take turns, so that a noisy moment hits them alike.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Instant;

const FEWEST_ROUNDS: usize = 5;

/// Each contestant's figures, round by round. The first is what the others are held against.
pub struct Rounds(Vec<Vec<f64>>);

impl Rounds {
    /// `round` runs the contestant of this number once. Its first run is warm-up.
    pub fn play(contestants: usize, seconds: f64, mut round: impl FnMut(usize) -> f64) -> Self {
        (0..contestants).for_each(|index| _ = round(index));
        let (mut figures, start) = (vec![Vec::new(); contestants], Instant::now());
        let mut order = Vec::from_iter(0..contestants);
        while figures[0].len() < FEWEST_ROUNDS || start.elapsed().as_secs_f64() < seconds {
            fastrand::shuffle(&mut order);
            order
                .iter()
                .for_each(|&index| figures[index].push(round(index)));
        }
        Self(figures)
    }

    /// Each command serves a workload.
    pub fn of_servers(commands: impl IntoIterator<Item = Command>, seconds: f64) -> Self {
        let mut servers = Vec::from_iter(commands.into_iter().map(Server::start));
        Self::play(servers.len(), seconds, |index| servers[index].round())
    }

    pub fn median(&self, index: usize) -> f64 {
        self.paired(index, |own, _| own)
    }

    pub fn added(&self, index: usize) -> f64 {
        self.paired(index, |own, first| own - first)
    }

    pub fn ratio(&self, index: usize) -> f64 {
        self.paired(index, |own, first| own / first)
    }

    /// The median over the rounds.
    fn paired(&self, index: usize, of: impl Fn(f64, f64) -> f64) -> f64 {
        let pairs = self.0[index].iter().zip(&self.0[0]);
        let mut values = Vec::from_iter(pairs.map(|(&own, &first)| of(own, first)));
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    }
}

/// A process that answers each line with the figure of one round.
pub struct Server(Child, BufReader<ChildStdout>);

impl Server {
    pub fn start(mut command: Command) -> Self {
        let child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn();
        let mut child = child.unwrap_or_else(|error| panic!("{command:?}: {error}"));
        let answers = BufReader::new(child.stdout.take().unwrap());
        Self(child, answers)
    }

    pub fn round(&mut self) -> f64 {
        writeln!(self.0.stdin.as_mut().unwrap()).unwrap();
        // A driver or a layer may print too.
        let mut lines = (&mut self.1).lines().map(Result::unwrap);
        let figure = lines.find_map(|line| line.parse().ok());
        figure.expect("the contestant has ended early")
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // This closes its input, and so ends it.
        _ = self.0.wait();
    }
}

/// In the server's process.
pub fn answer(mut round: impl FnMut() -> f64) {
    std::io::stdin()
        .lines()
        .for_each(|_| println!("{}", round()));
}

/// The nanoseconds of one of the system's clocks.
pub fn clock(id: libc::clockid_t) -> f64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: it only writes the time.
    unsafe { libc::clock_gettime(id, &mut time) };
    time.tv_sec as f64 * 1e9 + time.tv_nsec as f64
}

/// The nanoseconds of that clock for one of `count` calls.
pub fn time_each(id: libc::clockid_t, count: usize, call: impl FnMut(usize)) -> f64 {
    let start = clock(id);
    (0..count).for_each(call);
    (clock(id) - start) / count as f64
}
