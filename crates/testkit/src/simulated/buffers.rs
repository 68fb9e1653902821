//! Command buffers, and the rules for what may be recorded into them.

use ash::vk;

use super::config::QueueFamily;
use super::parts::{Buffer, Command, Object};
use super::rules::Rule;
use super::state::{Dispatchable, State};

impl State {
    pub fn buffer(&mut self, cmd: vk::CommandBuffer) -> &mut Buffer {
        self.buffers
            .get_mut(&cmd)
            .expect("it is a live command buffer")
    }

    pub fn family_of(&mut self, cmd: vk::CommandBuffer) -> QueueFamily {
        let family = self.buffer(cmd).family;
        self.config.families[family as usize]
    }

    pub fn allocate(&mut self, family: u32, reusable: bool) -> vk::CommandBuffer {
        let cmd = (self.free_buffers.pop_front()).unwrap_or_else(|| Dispatchable::leak(self.slot));
        self.buffers.insert(
            cmd,
            Buffer {
                family,
                reusable,
                ..Buffer::default()
            },
        );
        cmd
    }

    pub fn allocate_in(&mut self, pool: u64) -> vk::CommandBuffer {
        let Some(&Object::CommandPool { family, protected }) = self.objects.get(&pool) else {
            self.require(false, Rule::BadArgument, ("no command pool", pool));
            return vk::CommandBuffer::null();
        };
        let cmd = self.allocate(family, true);
        (self.buffer(cmd).pool, self.buffer(cmd).protected) = (pool, protected);
        cmd
    }

    pub fn buffers_of(&self, pool: u64) -> Vec<vk::CommandBuffer> {
        let own = self
            .buffers
            .iter()
            .filter(|(_, it)| it.pool == pool && pool != 0);
        own.map(|(&cmd, _)| cmd).collect()
    }

    pub fn free(&mut self, cmd: vk::CommandBuffer) {
        let is_idle = self.buffer(cmd).pending == 0;
        if self.require(is_idle, Rule::DestroyInFlight, cmd) {
            self.buffers.remove(&cmd);
            self.free_buffers.push_back(cmd);
        }
    }

    pub fn clear(&mut self, cmd: vk::CommandBuffer) {
        let &mut Buffer {
            pool,
            family,
            protected,
            reusable,
            pending,
            ..
        } = self.buffer(cmd);
        self.require(pending == 0, Rule::ResetInFlight, cmd);
        *self.buffer(cmd) = Buffer {
            pool,
            family,
            protected,
            reusable,
            pending,
            ..Buffer::default()
        };
    }

    pub fn begin(&mut self, cmd: vk::CommandBuffer) {
        self.clear(cmd);
        let buffer = self.buffer(cmd);
        (buffer.is_recording, buffer.open_labels) = (true, Some(0));
    }

    pub fn end(&mut self, cmd: vk::CommandBuffer) {
        self.require_no_active_query(cmd);
        let buffer = self.buffer(cmd);
        (buffer.is_recording, buffer.is_ended) = (false, true);
    }

    /// Enters a render pass with this many views, or leaves it.
    pub fn set_views(&mut self, cmd: vk::CommandBuffer, views: Option<u32>) {
        let buffer = self.buffer(cmd);
        buffer.views = views;
        if (buffer.active_query.as_ref()).is_some_and(|it| it.in_render_pass) {
            self.require_no_active_query(cmd);
        }
    }

    pub fn execute(&mut self, primary: vk::CommandBuffer, secondary: vk::CommandBuffer) {
        self.require_no_active_query(primary);
        self.end(secondary);
        let commands = std::mem::take(&mut self.buffer(secondary).commands);
        let open = self.labels_open_after(0, &commands);
        self.require(open == 0, Rule::UnpairedLabel, "left open in a secondary");
        self.buffer(primary).commands.extend(commands);
        self.free(secondary);
    }

    pub fn record(&mut self, cmd: vk::CommandBuffer, mut command: Command) {
        let buffer = self.buffers.get(&cmd).filter(|it| it.is_recording);
        let Some(&Buffer {
            family,
            views,
            protected,
            ..
        }) = buffer
        else {
            self.require(false, Rule::NotRecording, &command);
            return;
        };
        let family = self.config.families[family as usize];
        if command.queries().is_some() || matches!(command, Command::Fill(..)) {
            let refused = protected || family.refuses_queries;
            self.require(!refused, Rule::UnsupportedByFamily, &command);
        }
        match &mut command {
            Command::Work(_) | Command::Spoil(_) | Command::SetCounter(_) => {}
            Command::BeginQuery(..) | Command::EndQuery | Command::Invoke(_) => {}
            Command::BeginPass | Command::EndPass => {}
            Command::Reset(..) | Command::SetEvent(_) | Command::Copy(_) => {
                let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
                let supported = family.flags.intersects(needed);
                self.require(supported, Rule::UnsupportedByFamily, &command);
                self.require(views.is_none(), Rule::InsideRenderPass, &command);
            }
            Command::Timestamp(pool, range, _) => {
                let fits = self.pools.get(pool).is_none_or(|it| it.counters.is_empty());
                self.require(
                    fits,
                    Rule::BadArgument,
                    "a timestamp in a pool of statistics",
                );
                range.end = range.start + views.unwrap_or(1);
                self.require(family.valid_bits > 0, Rule::UnsupportedByFamily, &command);
                let buffer = self.buffer(cmd);
                (buffer.commands).extend(buffer.spoiled_sample.map(Command::Spoil));
            }
            Command::Barrier(..) | Command::Fill(..) => {
                self.require(views.is_none(), Rule::InsideRenderPass, &command);
            }
            Command::BeginLabel(..) | Command::EndLabel => {
                self.require(self.config.debug_utils, Rule::NotEnabled, &command);
                let (open, ends) = (self.buffer(cmd).open_labels, command == Command::EndLabel);
                let survives = ends || open.is_some() || !self.config.fragile_labels;
                self.require(survives, Rule::DriverCrash, &command);
                let change = if ends { -1 } else { 1 };
                self.buffer(cmd).open_labels = open.and_then(|it| it.checked_add_signed(change));
            }
        }
        if self.require_live_objects(&command) {
            self.buffer(cmd).commands.push(command);
        }
    }

    pub fn require_live_objects(&mut self, command: &Command) -> bool {
        let live = match command {
            Command::SetEvent(event) => self.events.contains_key(event),
            _ => {
                (command.queries()).is_none_or(|(pool, range)| self.queries(pool, range).is_some())
            }
        };
        self.require(live, Rule::BadArgument, command)
    }

    pub fn labels_open_after(&mut self, mut open: usize, commands: &[Command]) -> usize {
        for command in commands {
            match command {
                Command::BeginLabel(..) => open += 1,
                Command::EndLabel => {
                    self.require(open > 0, Rule::UnpairedLabel, command);
                    open = open.saturating_sub(1);
                }
                _ => {}
            }
        }
        open
    }
}
