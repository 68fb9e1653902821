//! The general rule for where a section goes: its parent, and the frame or single-shot that it is in.
//! Most sections need none of this, as they simply go under the one before them.

use std::sync::Arc;

use super::batch::Start;
use super::mode::Mode;
use super::place::{Level, Owner, Place, Unrecorded};
use super::single_shot::InSingleShot;
use super::stack::{Entry, Stack};
use super::{Kind, Parent, Request, Shared, Switch};
use crate::model::LossCause;

pub(super) struct Placed {
    pub owner: Owner,
    pub level: Level,
    /// The start of a new batch, which a single-shot has counted in.
    pub start: Result<Start, Unrecorded>,
}

/// # Safety
/// If there is a target, the contract of the public method for this kind of section.
pub(super) unsafe fn place(
    shared: &Shared,
    mode: Mode,
    stack: &Stack,
    request: &Request<'_>,
) -> Placed {
    let (parent, in_single_shot_buffer) = find_parent(shared, mode, stack, request);
    let (parent, section) = parent.unzip();
    let section = section.flatten();
    let above = parent.map_or(Level::ABOVE_ROOTS, |parent| parent.level);
    let level = above.child(shared.stated_views());
    let start = match parent.map(|parent| parent.call).transpose() {
        Ok(_) if usize::from(level.depth()) > shared.settings.max_depth => {
            Err(Some(LossCause::DepthLimit))
        }
        parent => parent.map(|parent| Start {
            parent,
            depth: above.depth(),
            single_shot: section.as_ref().map(|it| it.single_shot.clone()),
            path: section.as_ref().map(|it| it.path.clone()),
        }),
    };
    let placed = |owner: Owner, start: Result<Start, Unrecorded>| Placed {
        owner,
        level,
        start,
    };

    let outer = parent.map(|it| it.owner).filter(|owner| !owner.is_frame());
    if outer.is_none() && request.kind == Kind::Plain {
        let start = if mode.has(Switch::Measuring) {
            start
        } else {
            Err(None)
        };
        return placed(Owner::Frame(mode.frame()), start);
    }
    let ended = Some(LossCause::ParentEnded);
    let single_shot = section.as_ref().map(|section| &section.single_shot);
    let shares_queries = match (request.target, single_shot) {
        (Some(_), _) if request.kind == Kind::SingleShot => in_single_shot_buffer,
        (Some((_, queue)), Some(single_shot)) => {
            (single_shot.gpu.as_ref()).is_some_and(|(own, _)| Arc::ptr_eq(own, queue))
        }
        _ => true,
    };
    if let Some(owner) = outer.filter(|_| shares_queries) {
        let join = |start: Start| {
            single_shot
                .filter(|it| it.join())
                .map(|_| start)
                .ok_or(ended)
        };
        return placed(owner, start.and_then(join));
    }

    let id = shared.next_single_shot_id();
    let start = match start {
        // A pre-recorded buffer may be submitted long after measuring is switched on again.
        _ if !shared.is_measuring() && request.kind != Kind::Prerecorded => Err(None),
        Ok(_) if outer.is_some() && single_shot.is_none() => Err(ended),
        start => start.and_then(|Start { path, depth, .. }| {
            // SAFETY: nothing has been recorded yet, so the section may still begin in its buffer.
            let single_shot = unsafe { shared.start_single_shot(id, request, path.clone()) }?;
            Ok(Start {
                parent: None,
                depth,
                single_shot: Some(single_shot),
                path,
            })
        }),
    };
    match request.target {
        Some(_) => placed(Owner::GpuSingleShot(id), start),
        None => placed(Owner::CpuSingleShot(id), start),
    }
}

/// The place of a sibling of `entry`: under its parent, and in its frame or single-shot.
pub(super) fn place_beside(mode: Mode, entry: Entry, views: u8, had_statistics: bool) -> Placed {
    let Place { owner, call, level } = entry.place;
    let (single_shot, path) = entry
        .in_single_shot
        .map(|it| (it.single_shot, it.path))
        .unzip();
    let start = match call {
        Err(cause) => Err(cause),
        Ok(_) if owner.is_frame() && !mode.has(Switch::Measuring) => Err(None),
        Ok(_) if single_shot.as_ref().is_some_and(|it| !it.join()) => {
            Err(Some(LossCause::ParentEnded))
        }
        Ok(_) => Ok(Start {
            parent: entry.parent,
            depth: level.depth() - 1,
            single_shot,
            path: path.and_then(|path| path.parent.clone()),
        }),
    };
    let level = level.sibling(views, had_statistics);
    Placed {
        owner,
        level,
        start,
    }
}

/// Also gives whether a single-shot is being recorded in the section's command buffer.
fn find_parent(
    shared: &Shared,
    mode: Mode,
    stack: &Stack,
    request: &Request<'_>,
) -> (Option<(Place, Option<InSingleShot>)>, bool) {
    let (in_buffer, innermost) = stack.around(request.cmd(), request.kind != Kind::Plain);
    let frame = Owner::Frame(mode.frame());
    let mut parent = match request.options.parent {
        Parent::Root => None,
        Parent::Innermost => innermost.map(|entry| (entry.place, entry.in_single_shot.clone())),
        Parent::Named(id) => Some(match id.place {
            place if id.profiler == shared.id && place.owner == frame => (place, None),
            place if id.profiler == shared.id && !place.owner.is_frame() => {
                let key = place.call.ok();
                (place, key.and_then(|key| shared.named_sections.find(key)))
            }
            _ => (Place::root(frame, Err(Some(LossCause::ParentEnded))), None),
        }),
    };
    // A single-shot's buffer may be submitted at any time, so it can use no other's queries.
    let in_buffer = in_buffer.filter(|entry| !entry.place.owner.is_frame());
    if let Some(entry) = in_buffer
        && (parent.as_ref()).is_none_or(|(place, _)| place.owner != entry.place.owner)
    {
        parent = Some((entry.place, entry.in_single_shot.clone()));
    }
    let can_nest = |(place, _): &(Place, Option<InSingleShot>)| match request.kind {
        Kind::Plain => true,
        Kind::SingleShot => !place.owner.is_frame(),
        Kind::Prerecorded => false,
    };
    (parent.filter(can_nest), in_buffer.is_some())
}
