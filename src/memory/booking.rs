//! One process's claim on memory, from its wait to its end.

use std::{
    os::fd::BorrowedFd,
    time::{Duration, Instant},
};

use tracing::debug;

use super::{
    budget::{Budget, Demand},
    ledger::Ledger,
    queue::{Queue, Ticket, Work},
    resident,
};

/// Whoever frees memory wakes the tickets that may start. A killed process or another program wakes nobody, so the
/// first in line also looks by itself. The others look only to show that they are alive. The intervals are in
/// milliseconds.
const FIRST_LOOKS_EVERY: u16 = 500;
const OTHERS_LOOK_EVERY: u16 = 2500;
const UPDATE_EVERY: Duration = Duration::from_millis(10);
/// A large machine's cgroups take a while to read.
const MEASURE_EVERY: Duration = Duration::from_millis(400);

/// Dropping a booking frees its memory for others.
pub struct Booking<'a> {
    budget: &'a Budget<'a>,
    demand: Demand<'a>,
    ledger: Ledger,
    ticket: Ticket,
    is_first_in_line: bool,
    updated: Instant,
    measured: Instant,
    /// The most that the booked processes have been seen to hold together.
    pub peak: u64,
    /// Whether another process was running at the last look.
    pub has_company: bool,
}

#[derive(PartialEq)]
pub enum Pressure {
    Low,
    /// The limit is near, so the next look should come soon.
    High,
    /// The process has to end, and to wait again.
    GiveWay,
}

impl<'a> Booking<'a> {
    /// Returns `None` if no directory can hold the ledger. The process then runs with no limit.
    pub fn new(budget: &'a Budget<'a>, demand: Demand<'a>) -> Option<Self> {
        let Some(ledger) = Ledger::join(budget.host) else {
            debug!("memory: there is no limit, as no directory can hold the ledger");
            return None;
        };
        let ticket = Ticket {
            id: ledger.id,
            rank: budget.rank,
            work: demand.work,
            expected: None,
            at_least: demand.at_least,
            used: None,
            overhead: resident::own(),
            limit: 0,
            may_restart: demand.may_restart,
            renewed: Duration::ZERO,
        };
        Some(Self {
            budget,
            demand,
            ledger,
            ticket,
            is_first_in_line: false,
            updated: Instant::now(),
            measured: Instant::now(),
            peak: 0,
            has_company: false,
        })
    }

    /// Whether the process may start now. If the ledger fails, it may.
    pub fn try_start(&mut self) -> bool {
        let (budget, ticket) = (self.budget, &mut self.ticket);
        ticket.expected = budget.expected(&self.demand);
        let started = self.ledger.update(budget.cores, |queue| {
            let may_start = |queue: &mut Queue, ticket: &Ticket| {
                queue.put(ticket);
                let compiles = queue.running().filter(|other| other.work != Work::Light).count();
                self.demand.max_compiles.is_none_or(|most| compiles < most)
                    && queue.may_start(budget.cores).contains(&ticket.id)
            };
            let is_first = |queue: &Queue, id| queue.waiting().next().is_some_and(|first| first.id == id);
            // A new ticket has no limit yet.
            if may_start(queue, ticket) || ticket.limit == 0 || is_first(queue, ticket.id) {
                ticket.limit = budget.limit(queue);
                ticket.used = may_start(queue, ticket).then_some(0);
                queue.put(ticket);
            }
            self.is_first_in_line = is_first(queue, ticket.id);
            self.has_company = queue.running().count() > 1;
        });
        self.measured = Instant::now();
        let may_start = ticket.used.is_some() || started.is_err();
        if may_start {
            self.ledger.remove_bell();
        }
        may_start
    }

    /// Returns when it is worth trying again, or once `alarm` can be read.
    pub fn sleep(&mut self, alarm: Option<BorrowedFd>) {
        let timeout = if self.is_first_in_line { FIRST_LOOKS_EVERY } else { OTHERS_LOOK_EVERY };
        if self.ledger.sleep(alarm, timeout).is_err() {
            std::thread::sleep(Duration::from_millis(FIRST_LOOKS_EVERY.into()));
        }
    }

    /// Tells the others what the running process holds. This has to be called several times a second.
    pub fn update(&mut self, used: impl FnOnce() -> u64) -> Pressure {
        if self.updated.elapsed() < UPDATE_EVERY {
            return Pressure::Low;
        }
        let (budget, ticket, used) = (self.budget, &mut self.ticket, used());
        (ticket.used, ticket.overhead) = (Some(used), resident::own());
        let pressure = self.ledger.update(budget.cores, |queue| {
            queue.put(ticket);
            if self.measured.elapsed() > MEASURE_EVERY {
                (ticket.limit, self.measured) = (budget.limit(queue), Instant::now());
            }
            self.has_company = queue.running().count() > 1;
            match () {
                _ if queue.must_give_way(ticket) => Pressure::GiveWay,
                _ if self.has_company && queue.used() > ticket.limit / 8 * 7 => Pressure::High,
                _ => Pressure::Low,
            }
        });
        (self.peak, self.updated) = (self.peak.max(used), Instant::now());
        pressure.unwrap_or(Pressure::Low)
    }

    /// Frees the memory of a process that has run to its end, and keeps its peak for later estimates.
    pub fn finish(self, peak: u64) {
        self.budget.learn(&self.demand, peak);
        _ = self.ledger.update(self.budget.cores, |queue| queue.learn(self.ticket.work, peak));
    }
}

impl Drop for Booking<'_> {
    fn drop(&mut self) {
        _ = self.ledger.update(self.budget.cores, |queue| queue.remove(self.ticket.id));
    }
}
