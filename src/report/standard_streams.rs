//! Writing to stdout and stderr in a way that a signal can end, even if nobody reads them.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};

static IS_INTERRUPTED: AtomicBool = AtomicBool::new(false);

/// From now on, a stream that takes nothing for a second counts as closed.
pub fn stop_waiting_for_readers() {
    IS_INTERRUPTED.store(true, Ordering::Relaxed);
}

#[cfg(unix)]
pub fn write_all(stream: impl std::os::fd::AsFd, mut bytes: &[u8]) -> io::Result<()> {
    use rustix::event::{PollFd, PollFlags, Timespec, poll};
    use rustix::io::Errno;

    while !bytes.is_empty() {
        let was_interrupted = IS_INTERRUPTED.load(Ordering::Relaxed);
        match poll(&mut [PollFd::new(&stream, PollFlags::OUT)], Some(&Timespec { tv_sec: 1, tv_nsec: 0 })) {
            Ok(0) if was_interrupted => return Err(io::ErrorKind::BrokenPipe.into()),
            Ok(0) | Err(Errno::INTR) => continue,
            _ => {}
        }
        // A pipe that has room takes this much without blocking.
        match rustix::io::write(&stream, &bytes[..bytes.len().min(libc::PIPE_BUF)]) {
            Ok(written) => bytes = &bytes[written..],
            Err(Errno::INTR | Errno::AGAIN) => {}
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

/// Here a second signal ends a write that blocks.
#[cfg(windows)]
pub fn write_all(
    stream: impl anstream::stream::RawStream + anstream::stream::AsLockedWrite,
    bytes: &[u8],
) -> io::Result<()> {
    io::Write::write_all(&mut anstream::AutoStream::always(stream), bytes)
}
