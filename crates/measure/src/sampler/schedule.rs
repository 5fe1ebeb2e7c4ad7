//! Decides what each round of a stage holds, and when a stage is over. It has no clock of its own.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Duration;

use pqshake_analysis::group::distinct;
use pqshake_analysis::stats::MIN_ROUNDS;
use pqshake_analysis::summary::shortfall;
use pqshake_results::{Run, Sample};
use rand::SeedableRng;
use rand::seq::SliceRandom;
use rand_chacha::ChaCha8Rng;

use super::pairing::Pairing;
use super::{Stage, quota, window};
use crate::cost::ConnectionCost;
use crate::handshakes::Batch;
use crate::worker::Build;

struct RoundSettings {
    /// Each cell's time in a round: short, so that drift hits all cells alike.
    slice: Duration,
    /// No interval ends sampling before this many rounds, since an early one can be narrow by luck.
    min_rounds: usize,
}

const LOCAL: RoundSettings = RoundSettings { slice: Duration::from_millis(20), min_rounds: 30 };
const EMULATED: RoundSettings = RoundSettings { slice: Duration::from_millis(50), min_rounds: 12 };

/// The time slice of a cell that has a round to itself and its baseline.
const PAIRED_TIME_SLICE: Duration = Duration::from_millis(10);

/// A fixed count of samples is spread over about this many rounds.
const COUNTED_ROUNDS: [u64; 2] = [20, 2000];
/// A cell that aims at a precision gives up after this many attempts without a success.
const MAX_ATTEMPTS_WITHOUT_SUCCESS: u64 = 6;

/// The state of the sampling of one stage.
pub(super) struct Schedule {
    /// Cells that share a baseline stop together, since each round compares them.
    groups: Vec<Group>,
    cells: HashMap<usize, CellState>,
    pairing: Pairing,
    settings: &'static RoundSettings,
    next_round: u32,
    deadline: Duration,
    /// Whether the user gave a budget. Its deadline then cuts fixed counts and the minimum of rounds short too.
    has_budget: bool,
    /// The longest time of one sample among the cells with draws.
    slowest_with_draws: Duration,
    /// How many rounds run at once.
    jobs: u32,
}

struct Group {
    members: Vec<usize>,
    /// Precision is checked at growing distances, so that checking costs a fixed share of the run.
    next_check: usize,
}

struct CellState {
    /// The wall time of one more sample.
    each: Duration,
    /// The length of one connection. The last one must end within the budget too.
    length: Duration,
    /// Whether a whole window counts as one attempt.
    has_windows: bool,
    /// Whether each attempt draws its path or its kind of handshake.
    has_draws: bool,
    quota: Option<u64>,
    attempts: u64,
    /// Its rounds in this repeat.
    rounds: usize,
    last_round: Option<u32>,
    succeeded: bool,
    /// The sizes of its batches in flight.
    pending: VecDeque<u64>,
    /// A number that cells on the same path share.
    network: usize,
    /// On an emulated path, a number that the cells of one worker share.
    worker: usize,
}

impl CellState {
    fn launched(&self) -> u64 {
        self.attempts + self.pending.iter().sum::<u64>()
    }

    fn wants_more(&self) -> bool {
        self.quota
            .map_or(self.succeeded || self.attempts < MAX_ATTEMPTS_WITHOUT_SUCCESS, |quota| self.launched() < quota)
    }
}

impl Schedule {
    /// `costs` holds the cells that can be sampled.
    pub fn new(run: &Run, stage: &Stage, costs: &BTreeMap<usize, ConnectionCost>, jobs: usize) -> Self {
        let plan = &run.header.plan;
        let emulated = costs.keys().any(|&cell| plan.cells[cell].cell.network.path().is_some());
        let settings = if emulated { &EMULATED } else { &LOCAL };
        let (mut groups, mut cells, mut networks) = (BTreeMap::new(), HashMap::new(), HashMap::new());
        let builds = distinct(costs.keys().map(|&cell| Build::of(plan, cell)));
        for (&cell, cost) in costs {
            let (planned, data) = (&plan.cells[cell], &run.cells[cell]);
            let known = networks.len();
            let window = window::length(planned);
            let state = CellState {
                each: window.unwrap_or(cost.wall_time(plan.overlap && emulated)),
                length: cost.connection,
                quota: quota(planned.goal, stage.repeat, plan.repeat),
                has_windows: window.is_some(),
                has_draws: planned.cell.has_draws(),
                attempts: if window.is_some() { data.batches.len() as u64 } else { data.attempts() },
                rounds: data.batches.iter().filter(|batch| batch.repeat == stage.repeat).count(),
                last_round: None,
                succeeded: data.successes().next().is_some(),
                pending: VecDeque::new(),
                network: *networks.entry(planned.cell.network.path()).or_insert(known),
                worker: builds.iter().position(|build| emulated && *build == Build::of(plan, cell)).unwrap_or(0),
            };
            cells.insert(cell, state);
            let first = || Group { members: Vec::new(), next_check: settings.min_rounds };
            groups.entry(planned.baseline.unwrap_or(cell)).or_insert_with(first).members.push(cell);
        }
        let time_slice = |cell| Some(cells.get(&cell)?.each.max(PAIRED_TIME_SLICE));
        // Overlapping connections take no time from each other, and repeats must sample alike.
        let pairing = if emulated || plan.repeat > 1 {
            Pairing::default()
        } else {
            Pairing::new(plan, costs.keys().copied(), time_slice, settings.min_rounds)
        };
        let (groups, has_budget) = (groups.into_values().collect(), plan.budget_s.is_some());
        let with_draws = cells.values().filter(|cell| cell.has_draws);
        let slowest_with_draws = with_draws.map(|cell| cell.each).max().unwrap_or_default();
        Self {
            groups,
            cells,
            pairing,
            settings,
            next_round: run.rounds,
            deadline: stage.deadline,
            has_budget,
            slowest_with_draws,
            jobs: jobs as u32,
        }
    }

    /// The number and the batches of the next round, in their seeded order; `None` if there is none.
    pub fn next_round(&mut self, run: &Run, elapsed: Duration) -> Option<(u32, Vec<Batch>)> {
        self.pairing.review(run);
        let round_time: Duration = self.round(&self.groups, false).into_iter().map(|batch| self.time(batch)).sum();
        let longest = self.members().map(|cell| cell.length).max()?;
        // The slowest cell is not in every round when cells are sampled in pairs.
        let longest = if self.pairing.is_active() { Duration::ZERO } else { longest };
        let is_late = elapsed + round_time.max(longest) > self.deadline;
        let mut groups = std::mem::take(&mut self.groups);
        groups.retain_mut(|group| self.goes_on(group, run, is_late));
        let mut batches = self.round(&groups, is_late);
        self.groups = groups;

        let mut random = ChaCha8Rng::seed_from_u64(run.header.plan.seed);
        random.set_stream(self.next_round.into());
        batches.shuffle(&mut random);
        // Connections on the same path overlap best, and only those of one worker can.
        batches.sort_by_key(|batch| (self.cells[&batch.cell].worker, self.cells[&batch.cell].network));
        let batches = self.pairing.bracket(batches);
        for batch in &batches {
            let cell = self.cells.get_mut(&batch.cell).expect("it is in a group");
            cell.pending.push_back(batch.count);
            cell.rounds += usize::from(cell.last_round.replace(self.next_round) != Some(self.next_round));
        }
        self.next_round += 1;
        (!batches.is_empty()).then_some((self.next_round - 1, batches))
    }

    /// The size of the oldest batch that a cell has in flight.
    pub fn oldest_pending(&self, cell: usize) -> u64 {
        self.cells[&cell].pending[0]
    }

    /// Notes the samples of a batch of this size that a cell had in flight.
    pub fn done(&mut self, cell: usize, count: u64, samples: &[Sample]) {
        let cell = self.cells.get_mut(&cell).expect("it was scheduled");
        cell.pending.remove(cell.pending.iter().position(|&size| size == count).expect("it was in flight"));
        cell.attempts += if cell.has_windows { 1 } else { samples.len() as u64 };
        cell.succeeded |= samples.iter().any(|sample| sample.failure.is_none());
    }

    /// An estimate of the time until the stage is over.
    pub fn left(&self, elapsed: Duration) -> Duration {
        let budget = self.deadline.saturating_sub(elapsed);
        let counted = |cell: &CellState| Some(cell.each.mul_f64(cell.quota?.saturating_sub(cell.attempts) as f64));
        match self.members().map(counted).sum::<Option<Duration>>().map(|counted| counted / self.jobs) {
            Some(counted) if self.has_budget => counted.min(budget),
            counted => counted.unwrap_or(budget),
        }
    }

    fn members(&self) -> impl Iterator<Item = &CellState> {
        self.groups.iter().flat_map(|group| &group.members).map(|cell| &self.cells[cell])
    }

    fn round(&self, groups: &[Group], is_late: bool) -> Vec<Batch> {
        let all = groups.iter().flat_map(|group| self.batches(group)).collect();
        self.pairing.pick(all, |cell| self.cells[&cell].rounds, is_late)
    }

    fn time(&self, batch: Batch) -> Duration {
        self.cells[&batch.cell].each.mul_f64(batch.count as f64)
    }

    fn goes_on(&self, group: &mut Group, run: &Run, is_late: bool) -> bool {
        let plan = &run.header.plan;
        let counted = self.cells[&group.members[0]].quota.is_some();
        let min_rounds = if self.has_budget { 1 } else { MIN_ROUNDS.div_ceil(plan.repeat as usize) };
        let mut members = group.members.iter().map(|cell| &self.cells[cell]).filter(|cell| cell.wants_more());
        if is_late && members.all(|cell| cell.rounds >= min_rounds) && (self.has_budget || !counted) {
            return false;
        }
        // Repeats sample for equal times, so that no worker weighs more than another.
        let recorded = group.members.iter().map(|&cell| run.cells[cell].batches.len()).max().unwrap_or(0);
        let is_early =
            |&cell: &usize| self.cells[&cell].wants_more() && self.pairing.is_early(cell, self.cells[&cell].rounds);
        if counted || plan.repeat > 1 || recorded < group.next_check || group.members.iter().any(is_early) {
            return true;
        }
        group.next_check = recorded + recorded / 5;
        let alive: Vec<_> = group.members.iter().copied().filter(|cell| self.cells[cell].wants_more()).collect();
        alive
            .iter()
            .any(|&cell| shortfall(run, cell, alive.len() > 1 && plan.cells[cell].baseline == Some(cell)).is_some())
    }

    fn batches(&self, group: &Group) -> Vec<Batch> {
        let members =
            || group.members.iter().map(|&index| (index, &self.cells[&index])).filter(|(_, cell)| cell.wants_more());
        let slice = if self.pairing.is_active() { PAIRED_TIME_SLICE } else { self.settings.slice };
        // Cells with draws take equally many samples, so that each round holds the same draws of them all.
        let each = |cell: &CellState| if cell.has_draws { self.slowest_with_draws } else { cell.each };
        let in_slice = |cell: &CellState| (slice.div_duration_f64(each(cell)) as u64).max(1);
        // With a fixed count, all take as few as the slowest, so that they last the same rounds.
        let fewest = members().map(|(_, cell)| in_slice(cell)).min().unwrap_or(1);
        let batch = |(index, cell): (usize, &CellState)| {
            let count = cell.quota.map_or(in_slice(cell), |quota| {
                let [max, min] = COUNTED_ROUNDS.map(|rounds| (quota / rounds).max(1));
                if cell.has_windows { 1 } else { fewest.clamp(min, max).min(quota - cell.launched()) }
            });
            Batch { cell: index, earlier: cell.launched(), count }
        };
        members().map(batch).collect()
    }
}
