//! Giving the calls of one batch their times, or the cause of having none.

use super::reading::View;
use crate::capture::{OPEN, RawCall, Role};
use crate::gpu::{Scale, UsualScale};
use crate::model::{CPU_ONLY, Call, CallKind, LossCause, Losses, Time};

/// Appends one batch's calls. `common` has its thread and queue, its parent and its first name.
pub(super) fn add_calls(
    list: &mut Vec<Call>,
    mut calls: &[RawCall],
    mut common: Call,
    mut gpu: Result<(View<'_>, &mut Scale), LossCause>,
    losses: &Losses,
) {
    loop {
        let (view, scale) = match &gpu {
            Ok((view, scale)) => (*view, scale.usual()),
            Err(_) => Default::default(),
        };
        let usual = add_usual_calls(list, calls, &mut common, view, scale);
        let [raw, rest @ ..] = &calls[usual..] else {
            return;
        };
        if let Ok((_, scale)) = &mut gpu
            && let Some(end) = list[list.len() - usual..].last().and_then(Call::gpu_end)
        {
            scale.note_end(end);
        }
        let mut call = without_gpu_time(raw, list.len(), &mut common);
        complete(&mut call, raw, &mut gpu, losses);
        list.push(call);
        calls = rest;
    }
}

/// Appends calls up to the first that needs a closer look, and gives how many. Every section pays for
/// this loop, so it calls no function.
#[inline(never)]
fn add_usual_calls(
    list: &mut Vec<Call>,
    calls: &[RawCall],
    common: &mut Call,
    view: View<'_>,
    scale: UsualScale,
) -> usize {
    // As locals, these two can stay in registers.
    let (mut kept, mut next) = (std::mem::take(list), *common);
    let first = kept.len();
    for raw in calls {
        if matches!(raw.role, Role::Timed(1))
            // That of an open call comes out negative.
            && let cpu @ 0.. = raw.cpu_end.wrapping_sub(raw.cpu_begin) as i64
            && let Some((begin, end)) = view.ticks_of(raw.query, 1)
            && let Some((gpu_begin, gpu)) = scale.time(begin, end)
            && kept.len() < kept.capacity()
        {
            kept.push(Call {
                cpu: Time::of(cpu as u64),
                gpu_begin,
                gpu,
                ..without_gpu_time(raw, kept.len(), &mut next)
            });
        } else {
            break;
        }
    }
    (*list, common.name_start) = (kept, next.name_start);
    list.len() - first
}

/// The call for this place in the list. It moves `common` on to the next name.
#[inline(always)]
fn without_gpu_time(raw: &RawCall, index: usize, common: &mut Call) -> Call {
    let next_name = common.name_start.wrapping_add(u32::from(raw.name_len) + 1);
    Call {
        cpu_begin: raw.cpu_begin,
        cpu: Time::of(raw.cpu_end.saturating_sub(raw.cpu_begin)),
        name_start: std::mem::replace(&mut common.name_start, next_name),
        name_len: raw.name_len,
        parent: match raw.parent_distance {
            0 => common.parent,
            distance => index as u32 - distance,
        },
        thread: common.thread,
        queue: common.queue,
        color: raw.color,
        ..Call::BLANK
    }
}

/// Fills in the rest of a call that is CPU-only, or needs a closer look.
fn complete(
    call: &mut Call,
    raw: &RawCall,
    gpu: &mut Result<(View<'_>, &mut Scale), LossCause>,
    losses: &Losses,
) {
    match raw.role {
        Role::Cpu | Role::Wait | Role::Late => call.queue = CPU_ONLY,
        Role::Timed(_) | Role::Untimed(_) => call.gpu = Time::MISSING,
    }
    let lose = |cause: LossCause| {
        losses.count(cause);
        Some(cause)
    };
    match raw.role {
        Role::Wait => call.kind = CallKind::Wait,
        Role::Late => call.lost = Some(LossCause::LeftOpen),
        Role::Untimed(cause) => call.lost = Some(cause),
        Role::Timed(views) if raw.cpu_end != OPEN => {
            let time = gpu
                .as_mut()
                .map_err(|cause| *cause)
                .and_then(|(view, scale)| {
                    let (begin, end) =
                        view.ticks_of(raw.query, views).ok_or(LossCause::NeverRan)?;
                    scale.time(begin, end)
                });
            match time {
                Ok(time) => (call.gpu_begin, call.gpu) = time,
                Err(cause) => call.lost = lose(cause),
            }
        }
        Role::Cpu | Role::Timed(_) => {}
    }
    if raw.cpu_end == OPEN {
        call.cpu = Time::MISSING;
        // A call is counted once, under the first thing that went wrong.
        call.lost = call.lost.or_else(|| lose(LossCause::LeftOpen));
    }
}
