//! The rules that say which processes may start, and which have to give way. Sizes are in bytes.

use std::{collections::BTreeMap, time::Duration};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A ticket that has not been renewed for this long belongs to a stopped process, as after Ctrl-Z.
const STOPPED_AFTER: Duration = Duration::from_secs(6);
/// After this long with no compile, the next one belongs to another build.
const BUILD_GAP: Duration = Duration::from_secs(600);
/// How many peaks of each kind of work stand for the build so far.
const RECENT_PEAKS: usize = 32;

/// The kinds of work whose peaks say nothing about each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Work {
    /// The driver's listing, the preprocessor, or a bundler.
    Light,
    Pass,
    /// The link of one target's code.
    Link,
    /// A compile or a link that clang's driver runs by itself.
    DriverCompile,
    DriverLink,
}

impl Work {
    /// What to expect when nothing else is known.
    fn usual_peak(self) -> u64 {
        if self == Self::Light { 128 << 20 } else { 512 << 20 }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Ticket {
    pub id: u64,
    /// When the ticket's call of rocwrap began. The earlier call goes first, so that what has begun gets finished.
    pub rank: Duration,
    pub work: Work,
    /// The expected peak. Without one, the peaks of the build so far give an estimate.
    pub expected: Option<u64>,
    /// An earlier attempt has shown that the process needs this much.
    pub at_least: u64,
    /// What the ticket's processes hold. It is `None` while the ticket waits.
    pub used: Option<u64>,
    /// What the call's own rocwrap holds.
    pub overhead: u64,
    pub limit: u64,
    pub may_restart: bool,
    pub renewed: Duration,
}

impl Ticket {
    fn place(&self) -> (Duration, u64) {
        (self.rank, self.id)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    /// The tickets, in the order of their ranks.
    pub tickets: Vec<Ticket>,
    recent_peaks: BTreeMap<Work, Vec<u64>>,
    /// The most that has been free since nothing last ran.
    most_free: i64,
    now: Duration,
}

impl Queue {
    pub fn advance_to(&mut self, now: Duration) {
        if self.tickets.is_empty() && now.abs_diff(self.now) > BUILD_GAP {
            self.recent_peaks.clear();
        }
        self.now = now;
    }

    /// Adds the ticket, or renews it.
    pub fn put(&mut self, ticket: &Ticket) {
        self.remove(ticket.id);
        let at = self.tickets.partition_point(|other| other.place() < ticket.place());
        self.tickets.insert(at, Ticket { renewed: self.now, ..ticket.clone() });
    }

    pub fn remove(&mut self, id: u64) {
        self.tickets.retain(|ticket| ticket.id != id);
    }

    pub fn learn(&mut self, work: Work, peak: u64) {
        let peaks = self.recent_peaks.entry(work).or_default();
        peaks.insert(0, peak);
        peaks.truncate(RECENT_PEAKS);
    }

    pub fn is_stopped(&self, ticket: &Ticket) -> bool {
        self.now.abs_diff(ticket.renewed) > STOPPED_AFTER
    }

    pub fn running(&self) -> impl DoubleEndedIterator<Item = &Ticket> + Clone {
        self.tickets.iter().filter(|ticket| ticket.used.is_some() && !self.is_stopped(ticket))
    }

    pub fn waiting(&self) -> impl Iterator<Item = &Ticket> {
        self.tickets.iter().filter(|ticket| ticket.used.is_none() && !self.is_stopped(ticket))
    }

    fn overhead(&self) -> u64 {
        self.tickets.iter().dedup_by(|one, next| one.rank == next.rank).map(|ticket| ticket.overhead).sum()
    }

    pub fn used(&self) -> u64 {
        self.overhead() + self.tickets.iter().filter_map(|ticket| ticket.used).sum::<u64>()
    }

    /// The default limit: what is free, and what the compiles hold already. Resident sizes count a shared library once
    /// for each process, so that sum is too large, and is capped by what has really been free.
    pub fn limit_with(&mut self, free: i64) -> u64 {
        let is_idle = self.tickets.iter().all(|ticket| ticket.used.is_none());
        self.most_free = if is_idle { free } else { self.most_free.max(free) };
        self.most_free.min(free.saturating_add_unsigned(self.used())).max(0) as u64
    }

    /// The waiting tickets that may start now.
    pub fn may_start(&self, cores: usize) -> Vec<u64> {
        let mut holders = self.tickets.iter().filter(|ticket| ticket.used.is_some()).collect_vec();
        let (mut running, overhead) = (self.running().count(), self.overhead());
        let (mut starting, mut first_refused) = (Vec::new(), None::<&Ticket>);
        for ticket in self.waiting() {
            // Once the cores are busy, starting fewer processes costs no time, so the estimates are the cautious ones.
            let need = |ticket: &Ticket| self.need(ticket, running >= cores);
            let total = |tickets: &mut dyn Iterator<Item = &&Ticket>| {
                tickets.map(|it| need(it)).fold(overhead.saturating_add(need(ticket)), u64::saturating_add)
            };
            // A ticket may go before an earlier one that does not fit, if the earlier one will still fit beside it once
            // the tickets ahead of both have ended.
            let leaves_room = |refused: &Ticket| {
                let later = holders.iter().filter(|holder| holder.place() > refused.place());
                total(&mut later.chain([&refused])) <= refused.limit
            };
            if running == 0
                || total(&mut holders.iter()) <= ticket.limit && first_refused.is_none_or(leaves_room)
            {
                starting.push(ticket.id);
                holders.push(ticket);
                running += 1;
            } else {
                first_refused.get_or_insert(ticket);
            }
        }
        starting
    }

    /// Whether a running ticket has to end and wait again, because too much is in use. The latest go first, and the
    /// earliest never, so the build always advances.
    pub fn must_give_way(&self, own: &Ticket) -> bool {
        let mut excess = self.used().saturating_sub(own.limit);
        let Some(earliest) = self.running().next() else { return false };
        for ticket in self.running().rev().filter(|ticket| ticket.may_restart && ticket.id != earliest.id) {
            if excess == 0 || ticket.id == own.id {
                return excess > 0;
            }
            excess = excess.saturating_sub(ticket.used.unwrap_or(0));
        }
        false
    }

    /// What to keep free for a ticket.
    fn need(&self, ticket: &Ticket, is_cautious: bool) -> u64 {
        let from_build = || match self.recent_peaks.get(&ticket.work) {
            None => ticket.work.usual_peak(),
            Some(peaks) if is_cautious => peaks.iter().fold(0, |most, peak| most.max(*peak)),
            Some(peaks) => peaks.iter().sum::<u64>() / peaks.len().max(1) as u64,
        };
        let expected = ticket.expected.unwrap_or_else(from_build).max(ticket.at_least);
        match ticket.used {
            Some(used) if self.is_stopped(ticket) => used,
            // A process that has outgrown the estimate is likely to go on growing.
            Some(used) if used > expected => used + used / 4,
            _ => expected,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Under a limit of 100, and in this order. A pair is what is expected and what is used.
    fn queue(tickets: &[(u64, Option<u64>)]) -> Queue {
        let mut queue = Queue::default();
        for (id, (expected, used)) in (0..).zip(tickets) {
            queue.put(&Ticket {
                id,
                rank: Duration::from_secs(id),
                work: Work::Pass,
                expected: Some(*expected).filter(|peak| *peak > 0),
                at_least: 0,
                used: *used,
                overhead: 0,
                limit: 100,
                may_restart: true,
                renewed: Duration::ZERO,
            });
        }
        queue
    }

    #[test]
    fn as_many_start_as_fit_and_one_always_does() {
        assert_eq!(queue(&[(40, Some(1)), (30, None), (30, None), (1, None)]).may_start(8), [1, 2]);
        assert_eq!(queue(&[(500, None), (1, None)]).may_start(8), [0]);
    }

    #[test]
    fn real_use_corrects_the_estimate() {
        assert_eq!(queue(&[(10, Some(64)), (20, None), (1, None)]).may_start(8), [1]);
    }

    #[test]
    fn small_ones_pass_a_large_one_only_as_far_as_they_leave_it_room() {
        let tickets = [(40, Some(1)), (70, None), (20, None), (20, None), (10, None)];
        assert_eq!(queue(&tickets).may_start(8), [2, 4]);
        let later = [(70, None), (20, Some(1)), (20, None), (10, Some(1))];
        assert_eq!(queue(&later).may_start(8), [0]);
        assert_eq!(queue(&[(10, Some(1)), (u64::MAX, None), (1, None)]).may_start(8), [0u64; 0]);
    }

    #[test]
    fn an_unknown_pass_gets_the_builds_mean_or_with_busy_cores_its_largest_peak() {
        let mut queue = queue(&[(0, None); 6]);
        [10, 10, 10, 50].into_iter().for_each(|peak| queue.learn(Work::Pass, peak));
        assert_eq!((queue.may_start(8).len(), queue.may_start(1).len()), (5, 2));
    }

    #[test]
    fn the_latest_give_way_and_no_more_than_have_to() {
        let giving_way = |used: &[u64]| {
            let queue = queue(&used.iter().map(|used| (1, Some(*used))).collect_vec());
            queue.tickets.iter().filter(|it| queue.must_give_way(it)).map(|it| it.id).collect_vec()
        };
        assert_eq!(giving_way(&[60, 30, 10]), [0u64; 0]);
        assert_eq!(giving_way(&[60, 30, 20, 5]), [2, 3]);
        assert_eq!(giving_way(&[200, 1]), [1]);
    }

    #[test]
    fn a_stopped_build_keeps_only_what_it_holds_and_blocks_nobody() {
        let mut queue = queue(&[(90, Some(50)), (90, None), (60, None), (1, None)]);
        queue.advance_to(STOPPED_AFTER * 2);
        let alive = queue.tickets[2..].to_vec();
        alive.iter().for_each(|ticket| queue.put(ticket));
        assert_eq!(queue.may_start(8), [2]);
    }

    #[test]
    fn the_default_limit_falls_when_others_take_memory_and_not_when_compiles_do() {
        let mut queue = queue(&[(10, None)]);
        assert_eq!(queue.limit_with(100), 100);
        queue.tickets[0].used = Some(30);
        assert_eq!([80, 20, -40, 150].map(|free| queue.limit_with(free)), [100, 50, 0, 150]);
    }
}
