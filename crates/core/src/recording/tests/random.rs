//! Runs in which every field of every record varies, whether or not a profiler could make them.

use std::sync::Arc;

use fastrand::Rng;

use crate::model::{
    CPU_ONLY, Call, CallKind, Calls, CompileEnd, Count, ExperimentSetup, FrameRecord, LossCause,
    LossTotals, NO_PARENT, Placement, QueueTimes, Record, Setup, ThreadInfo, Time, Trial,
};

pub(super) fn run(seed: u64, records: usize) -> Vec<Record> {
    let mut random = Random(Rng::with_seed(seed));
    let mut run = vec![random.setup()];
    run.extend((0..records).map(|_| random.record()));
    run
}

struct Random(Rng);

impl Random {
    /// Of any size, and often at an edge.
    fn number(&mut self) -> u64 {
        match self.0.u8(..8) {
            0 => u64::MAX - self.0.u64(2..5),
            1 | 2 => self.0.u64(..4),
            _ => self.0.u64(..u64::MAX - 1) >> self.0.u32(..64),
        }
    }

    fn maybe<T>(&mut self, make: impl FnOnce(&mut Self) -> T) -> Option<T> {
        self.0.bool().then(|| make(self))
    }

    fn text(&mut self) -> &'static str {
        ["", "scene", "blur", "影\0\n\""][self.0.usize(..4)]
    }

    fn cause(&mut self) -> LossCause {
        LossCause::ALL[self.0.usize(..LossCause::ALL.len())]
    }

    fn time(&mut self) -> Time {
        let timed = Time::of(self.number());
        [Time::UNUSED, Time::MISSING, timed, timed, timed][self.0.usize(..5)]
    }

    fn thread(&mut self) -> ThreadInfo {
        ThreadInfo {
            id: self.number() as u32,
            name: self.maybe(Self::text).map(Arc::from),
        }
    }

    fn setup(&mut self) -> Record {
        Record::Setup(Arc::new(Setup {
            device: self.text().into(),
            driver: self.text().into(),
            notes: vec![self.text().into(); self.0.usize(..3)],
            queues: vec!["main".into(), self.text().into()],
            ..Setup::default()
        }))
    }

    fn record(&mut self) -> Record {
        match self.0.u8(..16) {
            0 if self.0.bool() => self.setup(),
            0 => Record::Experiment(Arc::new(ExperimentSetup {
                id: self.0.u16(..2),
                name: self.text().into(),
                variants: vec![self.text().into(); self.0.usize(2..4)],
                margin: self.0.f64(),
            })),
            1 => Record::FrameEnd {
                number: self.number(),
                time: self.number(),
            },
            2 => Record::CompileStart {
                id: self.number(),
                name: self.text().into(),
                pipelines: self.number(),
                time: self.number(),
            },
            3 => Record::CompileEnd(Box::new(CompileEnd {
                id: self.number(),
                name: self.text().into(),
                thread: self.thread(),
                time: self.number()..self.number(),
                pipelines: self.number(),
                declined: self.number(),
                cache_hits: self.number(),
                cache_hit: self.maybe(|it| it.0.bool()),
            })),
            4 => {
                let mut totals = LossTotals::default();
                (0..3).for_each(|_| totals.set(self.cause(), self.number()));
                Record::Losses(Box::new(totals))
            }
            5 if self.0.bool() => Record::ClearSingleShots,
            5 => Record::Reset {
                first_frame: self.number(),
            },
            6 => Record::Async {
                track: self.text().into(),
                category: self.text().into(),
                name: self.text().into(),
                time: self.number()..self.number(),
            },
            7 => Record::Counter {
                name: self.text().into(),
                time: self.number(),
                value: self.0.f64() - 0.5,
            },
            8 | 9 => Record::SingleShot(Box::new(self.calls())),
            _ => Record::Frame(Box::new(FrameRecord {
                number: self.number(),
                start: self.maybe(Self::number),
                begun: self.maybe(Self::number),
                end: self.number(),
                calls: self.calls(),
                ..FrameRecord::default()
            })),
        }
    }

    fn calls(&mut self) -> Calls {
        let mut calls = Calls {
            threads: (0..self.0.u8(1..4)).map(|_| self.thread()).collect(),
            queues: (0..self.0.u8(..3)).map(|queue| self.queue(queue)).collect(),
            incomplete: self.0.u8(..4) == 0,
            ..Calls::default()
        };
        for index in 0..self.0.u32(..12) {
            let call = self.call(&mut calls);
            calls.list.push(call);
            calls.trials.extend(self.maybe(|it| (index, it.trial())));
            for _ in 0..self.0.u8(..4) {
                self.fact(&mut calls);
            }
        }
        calls
    }

    fn call(&mut self, calls: &mut Calls) -> Call {
        let (name, queue) = (self.text(), [0, 0, 1, CPU_ONLY][self.0.usize(..4)]);
        let gpu = if queue == CPU_ONLY {
            Time::UNUSED
        } else {
            self.time()
        };
        calls.names.extend(name.bytes());
        Call {
            cpu_begin: self.number(),
            cpu: self.time(),
            gpu_begin: gpu.get().map_or(0, |_| self.number() as i64),
            gpu,
            name_start: (calls.names.len() - name.len()) as u32,
            name_len: name.len() as u16,
            parent: (self.0.u32(..=calls.list.len() as u32).checked_sub(1)).unwrap_or(NO_PARENT),
            thread: self.0.u32(..calls.threads.len() as u32),
            queue,
            kind: [CallKind::Work, CallKind::Wait, CallKind::Context][self.0.usize(..3)],
            lost: self.maybe(Self::cause),
            partial: self.0.u8(..4) == 0,
            color: self.maybe(|it| [0, 1, 2].map(|top| it.0.u8(..=top))),
        }
    }

    fn fact(&mut self, calls: &mut Calls) {
        let names = [
            "bytes",
            "items",
            "vertex_invocations",
            "compute_invocations",
            "",
            "三角",
        ];
        let (call, name) = (
            self.0.u32(..calls.list.len() as u32),
            names[self.0.usize(..6)],
        );
        let kind = [Count::Own, Count::Total, Count::Spot, |_| Count::Unknown][self.0.usize(..4)];
        calls.facts.add(call, name, kind(self.number()));
    }

    fn trial(&mut self) -> Trial {
        Trial {
            experiment: self.0.u16(..3),
            variant: self.0.u8(..4),
            round: self.number() as u32,
            is_backwards: self.0.bool(),
        }
    }

    fn queue(&mut self, queue: u8) -> QueueTimes {
        QueueTimes {
            queue,
            base_tick: self.number(),
            frame_begin: self.maybe(|it| it.number() as i64),
            frame_end: self.maybe(|it| it.number() as i64),
            idle: self.number(),
            unknown: self.number(),
            broken: self.0.u8(..4) == 0,
            placement: Placement {
                origin: self.number() as i64,
                first: self.number() as i64,
                squeeze: self.0.f64() / 1000.0,
                calibrated: self.0.bool(),
            },
            ..QueueTimes::default()
        }
    }
}
