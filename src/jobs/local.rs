//! The executor that runs jobs as processes on this machine, each once there is memory for it.

use std::{
    cell::{Cell, RefCell},
    io,
    ops::ControlFlow,
    os::unix::process::ExitStatusExt,
    process::{Command, ExitStatus},
    time::Instant,
};

use bstr::ByteSlice;
use bytesize::ByteSize;
use nix::libc::SIGKILL;
use tracing::debug;

use super::{
    executor::{Executor, JobResult, Monitor, NotStarted, RunningJob, UNWATCHED},
    job::{Job, JobKind},
    process, signals,
    stop::Stop,
    usage::{self, Usage},
};
use crate::{
    cmdline::run,
    error::Error,
    memory::{Booking, Budget, Demand, Pressure, Work},
};

/// What clang's driver says of a tool that SIGKILL has ended.
const TOOL_WAS_KILLED: &str = "unable to execute command: Killed";

#[derive(Clone, Copy, Default)]
pub struct LocalExecutor<'a> {
    /// Without a budget there is no limit of memory.
    pub budget: Option<&'a Budget<'a>>,
}

/// How one start of a process has ended.
#[expect(clippy::large_enum_variant, reason = "it is taken apart at once")]
enum Attempt {
    Ended(JobResult),
    GaveWay { peak: u64 },
    Killed { peak: u64, was_alone: bool },
}

impl Executor for LocalExecutor<'_> {
    fn run(&self, job: &Job, monitor: Monitor) -> Result<JobResult, Stop> {
        self.run_booked(job, None, monitor)
    }
}

fn demand_of(job: &Job) -> Demand<'_> {
    let work = match job.kind {
        _ if job.is_light() => Work::Light,
        JobKind::Pass => Work::Pass,
        _ => Work::Link,
    };
    Demand { work, processor: job.processor(), at_least: 0, may_restart: true, max_compiles: None }
}

impl<'a> LocalExecutor<'a> {
    /// Books the job if it can start at once, because there is memory and fewer than `max_compiles` are running.
    pub fn book_if_idle<'d>(&self, job: &'d Job, max_compiles: usize) -> Option<Booking<'d>>
    where
        'a: 'd,
    {
        let mut booking =
            Booking::new(self.budget?, Demand { max_compiles: Some(max_compiles), ..demand_of(job) })?;
        booking.try_start().then_some(booking)
    }

    /// Runs the job, and starts it again if it is killed or has to give way. If `booked` is `None`, the job first waits
    /// for memory.
    pub fn run_booked<'d>(
        &self,
        job: &'d Job,
        mut booked: Option<Booking<'d>>,
        monitor: Monitor,
    ) -> Result<JobResult, Stop>
    where
        'a: 'd,
    {
        let mut demand = demand_of(job);
        let mut kills = 0;
        loop {
            let mut command = run::command_in(&job.program, &job.env);
            command.args(run::shortened(&job.args)?);
            let room = booked.take().map_or_else(
                || self.wait_for_room(demand, monitor),
                |it| Ok(ControlFlow::Continue(Some(it))),
            );
            let ControlFlow::Continue(booking) = room? else { return Ok(JobResult::ended_early()) };
            let attempt = attempt(command, job.starts_programs(), booking, monitor)?;
            kills += u32::from(matches!(attempt, Attempt::Killed { .. }));
            let room = match attempt {
                Attempt::Ended(result) => {
                    let Usage { wall_time, processor_time, peak_memory, .. } = result.usage;
                    let peak = ByteSize(peak_memory);
                    debug!(
                        "jobs: {job} took {wall_time:.2?} ({processor_time:.2?} on the processor) and {peak}"
                    );
                    return Ok(result);
                }
                Attempt::Killed { peak, was_alone } if kills > 2 || kills == 2 && was_alone => {
                    return Err(Stop::Failed(self.does_not_fit(job, kills, peak)));
                }
                Attempt::Killed { .. } if kills == 2 => u64::MAX,
                Attempt::Killed { peak, .. } | Attempt::GaveWay { peak } => 2 * peak,
            };
            debug!("memory: {job} has ended early, and starts again when there is room");
            demand.at_least = demand.at_least.max(room);
            usage::add(Usage { restarts: 1, ..Usage::default() });
            job.remove_appended_files();
        }
    }

    /// Runs a short query, such as `clang -###`, and collects what it prints.
    pub fn query(&self, command: Command) -> Result<JobResult, Stop> {
        let demand = Demand {
            work: Work::Light,
            processor: None,
            at_least: 0,
            may_restart: false,
            max_compiles: None,
        };
        let booking = self.wait_for_room(demand, UNWATCHED)?.continue_value().flatten();
        match attempt(command, true, booking, UNWATCHED)? {
            Attempt::Ended(result) => Ok(result),
            _ => Ok(JobResult {
                status: Some(ExitStatus::from_raw(SIGKILL)),
                ..JobResult::without_running(Vec::new())
            }),
        }
    }

    /// Runs clang's driver on rocwrap's own standard streams. What the driver has printed cannot be taken back, so it
    /// is never started again.
    pub fn run_driver(&self, command: Command, work: Work, reads_stdin: bool) -> io::Result<ExitStatus> {
        let demand = Demand { work, processor: None, at_least: 0, may_restart: false, max_compiles: None };
        let Ok(ControlFlow::Continue(mut booking)) = self.wait_for_room(demand, UNWATCHED) else {
            return signals::interruption().ok_or(io::ErrorKind::Interrupted.into());
        };
        let (status, usage) = process::status(command, reads_stdin, &mut |child| {
            booking.iter_mut().for_each(|booking| _ = booking.update(|| child.memory()));
        })?;
        settle(booking, status.success(), usage);
        Ok(status)
    }

    /// Waits until the process may start. Returns `Break` if the monitor no longer wants the process.
    fn wait_for_room<'d>(
        &self,
        demand: Demand<'d>,
        monitor: Monitor,
    ) -> Result<ControlFlow<(), Option<Booking<'d>>>, Stop>
    where
        'a: 'd,
    {
        let Some(mut booking) = self.budget.and_then(|budget| Booking::new(budget, demand)) else {
            return Ok(ControlFlow::Continue(None));
        };
        while !booking.try_start() {
            let (start, alarm) = (Instant::now(), signals::alarm());
            signals::check()?;
            if monitor(&mut NotStarted)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            booking.sleep(alarm);
            usage::add(Usage { wait_for_memory: start.elapsed(), ..Usage::default() });
        }
        Ok(ControlFlow::Continue(Some(booking)))
    }

    fn does_not_fit(&self, job: &Job, kills: u32, peak: u64) -> Error {
        let mut cause = format!(
            "{job} was killed {kills} times, as happens when memory runs out. The last time it ran alone, and had reached {}",
            ByteSize(peak)
        );
        if let Some(free) = self.budget.and_then(Budget::free) {
            cause += &format!("; {} is free without it", ByteSize(free.max(0) as u64));
        }
        if let Some(limit) = self.budget.and_then(|budget| budget.configured).filter(|limit| *limit > 0) {
            cause += &format!(", and memory_limit is {}", ByteSize(limit));
        }
        Error::new(cause)
            .remedy("free some memory, add swap, or raise the cgroup's limit; fewer jobs will not help. `dmesg` shows whether the kernel has killed it")
    }
}

fn attempt(
    command: Command,
    starts_programs: bool,
    booking: Option<Booking>,
    monitor: Monitor,
) -> Result<Attempt, Stop> {
    let (booking, gives_way) = (RefCell::new(booking), Cell::new(false));
    let result = process::watch(command, starts_programs, &|child| {
        match booking.borrow_mut().as_mut().map(|booking| booking.update(|| child.memory())) {
            Some(Pressure::GiveWay) => gives_way.set(true),
            Some(Pressure::High) => child.call_again_soon(),
            Some(Pressure::Low) | None => {}
        }
        if gives_way.get() { Err(Stop::Cancelled) } else { monitor(child) }
    });
    let booking = booking.into_inner();
    if let Some(booking) = booking.as_ref().filter(|_| gives_way.get()) {
        return signals::check().map(|()| Attempt::GaveWay { peak: booking.peak });
    }
    let (mut result, was_alone) = (result?, booking.as_ref().is_none_or(|booking| !booking.has_company));
    result.usage = settle(booking, result.succeeded(), result.usage);
    let is_killed = result.status.is_some_and(|status| status.signal() == Some(SIGKILL))
        || starts_programs && !result.succeeded() && result.stderr.contains_str(TOOL_WAS_KILLED);
    signals::check()?;
    Ok(if is_killed {
        Attempt::Killed { peak: result.usage.peak_memory, was_alone }
    } else {
        Attempt::Ended(result)
    })
}

/// Ends a booking, and returns the usage with the peak of all the processes together.
fn settle(booking: Option<Booking>, has_succeeded: bool, usage: Usage) -> Usage {
    let peak_memory = usage.peak_memory.max(booking.as_ref().map_or(0, |booking| booking.peak));
    booking.into_iter().filter(|_| has_succeeded).for_each(|booking| booking.finish(peak_memory));
    usage::add(Usage { peak_memory, ..Usage::default() });
    Usage { peak_memory, ..usage }
}
