//! Letting programs use the GPU in turns, so that whatever else slows the machine hits all alike.
//!
//! The layer's side, with the protocol, is `crates/layer/src/turns.rs`.

use std::io::{ErrorKind, Read, Write};
#[cfg(unix)]
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::Duration;

use anyhow::{Context, Result};
#[cfg(windows)]
use uds_windows::{UnixListener, UnixStream};

use crate::run::Folder;

/// A program has a connection for each device that it uses.
struct Request {
    player: usize,
    progress: u64,
    connection: Arc<UnixStream>,
}

pub struct Turns {
    listeners: Vec<UnixListener>,
    folder: Folder,
    sender: Sender<Request>,
    requests: Receiver<Request>,
    waiting: Vec<Vec<Request>>,
}

impl Turns {
    pub fn new(players: usize) -> Result<Self> {
        let folder = Folder::new()?;
        let listen = |player| {
            let path = socket_in(&folder, player);
            let listener = UnixListener::bind(&path);
            let listener = listener.and_then(|it| it.set_nonblocking(true).map(|()| it));
            listener.with_context(|| {
                format!(
                    "cannot create the socket {path:?}; set TMPDIR to a folder with a short path"
                )
            })
        };
        let (sender, requests) = channel();
        Ok(Self {
            listeners: (0..players).map(listen).collect::<Result<_>>()?,
            folder,
            sender,
            requests,
            waiting: (0..players).map(|_| Vec::new()).collect(),
        })
    }

    pub fn socket(&self, player: usize) -> PathBuf {
        socket_in(&self.folder, player)
    }

    pub fn is_waiting(&self, player: usize) -> bool {
        !self.waiting[player].is_empty()
    }

    /// Returns as soon as there is a request.
    pub fn take_requests(&mut self, timeout: Duration) -> Result<()> {
        for (player, listener) in self.listeners.iter().enumerate() {
            match listener.accept() {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                accepted => {
                    let (connection, sender) = (Arc::new(accepted?.0), self.sender.clone());
                    connection.set_nonblocking(false)?;
                    std::thread::spawn(move || pass_on_requests(player, &connection, &sender));
                }
            }
        }
        let first = self.requests.recv_timeout(timeout).ok();
        for request in first.into_iter().chain(self.requests.try_iter()) {
            self.waiting[request.player].push(request);
        }
        Ok(())
    }

    /// Once no program is using the GPU, the one that is behind goes on. Between equals chance
    /// decides, because a rhythm in the machine could keep step with any fixed order.
    pub fn give_next(&mut self, running: &[bool]) {
        let players = || (0..running.len()).filter(|&player| running[player]);
        if !players().all(|player| self.is_waiting(player)) {
            return;
        }
        let progress = |player: usize| self.waiting[player].iter().map(|it| it.progress).max();
        if let Some(next) = players().min_by_key(|&player| (progress(player), fastrand::u32(..))) {
            for request in self.waiting[next].drain(..) {
                // If the process has died, watching the program will tell.
                _ = (&*request.connection).write_all(&[1]);
            }
        }
    }
}

fn socket_in(folder: &Folder, player: usize) -> PathBuf {
    folder.path().join(player.to_string())
}

/// It ends with the process at the other end.
fn pass_on_requests(player: usize, connection: &Arc<UnixStream>, sender: &Sender<Request>) {
    let mut bytes = [0; 8];
    while (&**connection).read_exact(&mut bytes).is_ok() {
        let request = Request {
            player,
            progress: u64::from_le_bytes(bytes),
            connection: connection.clone(),
        };
        if sender.send(request).is_err() {
            return;
        }
    }
}
