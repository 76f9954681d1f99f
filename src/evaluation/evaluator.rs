//! Several metrics of several models, by slice and with resamples, over data that may come in batches.

use super::design::{Design, Rows};
use super::ledger::{Ledger, extend};
use super::plan::{ColumnNames, Plan};
use super::resampling::policy;
use super::slicing::Tracker;
use super::slicing::keys::{Keyed, Slices, unmarked};
use super::slicing::rows::{BatchSlices, Placement};
use super::spec::Spec;
use crate::input::{Argument, Prediction, Selection};
use crate::metrics::options::require;
use crate::numeric::{check_room, zeros};
use crate::runtime::error::{Error, Position, Result, same_size};
use crate::runtime::for_each;
use crate::statistics::draws::Dealer;
use crate::statistics::saved;

/// Computes an [`Evaluation`](super::Evaluation).
///
/// Memory does not grow with the rows unless a metric keeps them. After an error it must be dropped.
///
/// ```
/// use lodestar_metrics::{Argument, Batch, Design, Evaluator, Labels, Rows, Spec};
///
/// let (truth, predicted) = (Argument::from(&[1.0, 2.0, 3.0]), Argument::from(&[2.0, 2.0, 7.0]));
/// let site = Argument::from(Labels::text(&["north", "north", "south"]));
/// let mut design = Design::new([Spec::named("mean_absolute_error")?]);
/// design.keys = 1;
/// let mut evaluator = Evaluator::new(design)?;
/// evaluator.update(Rows::new(&[Batch::new(&truth, &predicted)], &[&site]))?;
/// assert_eq!(evaluator.finish()?.slices.scores.values, [0.5, 4.0]);
/// # Ok::<(), lodestar_metrics::Error>(())
/// ```
pub struct Evaluator {
    pub(super) design: Design,
    /// Of the metrics that have a spec.
    pub(super) plan: Plan,
    /// For each model, one for each of the plan's statistics.
    pub(super) trackers: Vec<Vec<Box<dyn Tracker>>>,
    pub(super) ledger: Ledger,
    is_spoilt: bool,
}

impl Evaluator {
    /// One that has seen no rows.
    ///
    /// # Errors
    /// If there is no metric or model, a metric gives no plain numbers, or a setting is out of range.
    pub fn new(design: Design) -> Result<Self> {
        require(!design.metrics.is_empty(), "metrics", "at least one", "none")?;
        require(design.models > 0, "the models", "at least one", "none")?;
        require(
            design.baseline.is_none_or(|baseline| baseline < design.models),
            "baseline",
            "one of the models",
            "another",
        )?;
        require(
            design.confidence > 0.0 && design.confidence < 1.0,
            "confidence",
            "between 0 and 1",
            design.confidence,
        )?;
        check_room(design.resamples, 64)?;
        let plan = Plan::new(design.metrics.iter().filter_map(|(_, spec)| spec.clone()));
        let tracker = |spec: &Spec| {
            let expected = "scores of predictions that give numbers, unlike curves, matrices and reports";
            spec.metric.tracker().ok_or_else(|| Error::parameter("metrics", expected, spec.name()))
        };
        plan.specs().iter().try_for_each(|spec| tracker(spec).map(drop))?;
        let of_model = |_| plan.owners.iter().map(|&owner| tracker(&plan.specs()[owner])).collect();
        let trackers = (0..design.models).map(of_model).collect::<Result<_>>()?;
        let ledger = Ledger {
            slices: Slices::new(design.keys),
            columns: vec![Default::default(); design.models],
            ..Ledger::default()
        };
        Ok(Self { design, plan, trackers, ledger, is_spoilt: false })
    }

    /// What it computes.
    pub fn design(&self) -> &Design {
        &self.design
    }

    /// Says that the next rows stand after so many others, which another evaluator sees.
    /// Resamples depend on the rows' numbers, so each part of divided data needs its own.
    pub fn start_at(&mut self, row: u64) {
        self.ledger.numbered = row;
    }

    pub(super) fn has_own_metrics(&self) -> bool {
        self.plan.specs().len() < self.design.metrics.len()
    }

    pub(super) fn keeps_rows(&self) -> bool {
        self.has_own_metrics() || self.trackers[0].iter().any(|tracker| tracker.keeps_rows())
    }

    /// Runs a step that may fail halfway.
    pub(super) fn unless_spoilt<T>(&mut self, step: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if std::mem::replace(&mut self.is_spoilt, true) {
            return Err(Error::input("the evaluator", "cannot go on after an error"));
        }
        step(self).inspect(|_| self.is_spoilt = false)
    }

    /// Adds rows.
    ///
    /// # Errors
    /// If they do not fit the design or each other, or a metric refuses them.
    pub fn update(&mut self, rows: Rows<'_>) -> Result<()> {
        same_size("models", ("the rows", rows.models.len()), ("the design", self.design.models))?;
        same_size("key columns", ("by", rows.by.len()), ("the design", self.design.keys))?;
        let (count, before) = (rows.models[0].rows()?, self.ledger.offered);
        for batch in rows.models {
            same_size("rows", ("a model's batch", batch.rows()?), ("the first's", count))?;
            for spec in self
                .plan
                .specs()
                .iter()
                .filter(|spec| spec.prediction() == Prediction::Scores && batch.scores.is_none())
            {
                require(
                    false,
                    "y_score",
                    "given for a metric of scores",
                    format_args!("left out for {}", spec.name()),
                )?;
            }
        }
        let keys = [("by", rows.by), ("resample_by", rows.resample_by)];
        keys.iter().try_for_each(|&(name, columns)| {
            columns.iter().try_for_each(|column| same_size("rows", (name, column.rows()), ("y_true", count)))
        })?;
        let most = if self.keeps_rows() { before + count as u64 } else { count as u64 };
        require(
            u32::try_from(most).is_ok(),
            "the rows of a batch, or of a metric that keeps them,",
            "fewer than 2^32",
            most,
        )?;
        self.unless_spoilt(|this| this.add_complete_rows(rows, count))
            .map_err(|error| error.moved(|at| Position { row: at.row + before as usize, ..at }))?;
        self.ledger.offered += count as u64;
        Ok(())
    }

    fn add_complete_rows(&mut self, rows: Rows<'_>, count: usize) -> Result<()> {
        let mut is_missing = zeros::<bool>(count, usize::from(self.design.omit_missing))?;
        if self.design.omit_missing {
            let shared = rows.models[0].arguments().map(|(_, argument)| argument);
            let predictions =
                rows.models[1..].iter().flat_map(|batch| [batch.predicted, batch.scores]).flatten();
            shared.chain(predictions).for_each(|argument| argument.mark_missing(&mut is_missing));
        }
        let kept = is_missing.contains(&true).then(|| unmarked(&is_missing)).transpose()?;
        if self.has_own_metrics() {
            let (before, origins) = (self.ledger.offered as u32, &mut self.ledger.origin_of_row);
            extend(
                origins,
                (0..kept.as_ref().map_or(count, Vec::len))
                    .map(|at| before + kept.as_ref().map_or(at as u32, |kept| kept[at])),
            )?;
        }
        let Some(kept) = kept else { return self.add(rows, count) };
        let selections = rows.models.iter().map(|batch| batch.select(&kept)).collect::<Result<Vec<_>>>()?;
        let select = |columns: &[&Argument<'_>]| {
            columns.iter().map(|column| column.select(&kept)).collect::<Result<Vec<_>>>()
        };
        let (models, by, resample_by) = (
            Vec::from_iter(selections.iter().map(Selection::batch)),
            select(rows.by)?,
            select(rows.resample_by)?,
        );
        self.add(
            Rows { models: &models, by: &Vec::from_iter(&by), resample_by: &Vec::from_iter(&resample_by) },
            kept.len(),
        )
    }

    /// Each row's pool.
    fn deal(&self, resample_by: &[&Argument<'_>], count: usize) -> Result<Vec<u16>> {
        let (dealer, first, mut pools) =
            (Dealer::new(self.design.seed), self.ledger.numbered, zeros::<u16>(count, 1)?);
        if resample_by.is_empty() {
            for_each(
                pools.chunks_mut(1 << 18).zip(0..),
                || (),
                |(), (pools, task)| {
                    dealer.deal_rows(first + (task << 18), pools);
                    Ok(())
                },
            )?;
            return Ok(pools);
        }
        let units = Keyed::of(resample_by, "resample_by", count)?;
        if let Some(unit) = (0..units.sizes.len()).find(|&unit| units.key(unit).contains(&None)) {
            let position =
                Position::row(units.of_row.iter().position(|&own| own as usize == unit).unwrap_or(0));
            return Err(Error::Missing { argument: "resample_by", position });
        }
        let of_unit: Vec<u16> = (0..units.sizes.len()).map(|unit| dealer.deal_key(units.key(unit))).collect();
        pools.iter_mut().zip(&units.of_row).for_each(|(pool, &unit)| *pool = of_unit[unit as usize]);
        Ok(pools)
    }

    fn add(&mut self, rows: Rows<'_>, count: usize) -> Result<()> {
        if count == 0 {
            return Ok(());
        }
        let located = |error| rows.models[0].located(error);
        let pools = (self.design.resamples > 0)
            .then(|| self.deal(rows.resample_by, count))
            .transpose()
            .map_err(located)?;
        let slices = (!rows.by.is_empty()).then(|| {
            let mut keyed = Keyed::of(rows.by, "by", count)?;
            self.ledger.slices.add_batch(rows.by, &mut keyed).map(|numbers| BatchSlices::new(keyed, numbers))
        });
        let slices = slices.transpose().map_err(located)?;
        for ((batch, trackers), columns) in
            rows.models.iter().zip(&mut self.trackers).zip(&mut self.ledger.columns)
        {
            let named = ColumnNames::of(batch);
            columns.admit(&named).map(|()| columns.absorb(named))?;
            for (place, tracker) in trackers.iter_mut().enumerate() {
                let specs = || self.plan.specs_of(place);
                let is_resampled = specs().any(|spec| policy::refusal(&spec.metric.any_identity()).is_none());
                let placement =
                    Placement { slices: slices.as_ref(), pools: pools.as_deref().filter(|_| is_resampled) };
                let names = self.plan.specs()[self.plan.owners[place]].inputs().names;
                tracker.update(batch, names, placement, &|earlier, batch| {
                    specs().try_for_each(|spec| spec.metric.admit_sums(earlier, batch))
                })?;
            }
        }
        let keeps_rows = self.keeps_rows();
        self.ledger.is_weighted |= rows.models[0].weights.is_some();
        self.ledger.is_clustered |= !rows.resample_by.is_empty();
        self.ledger.record(count, slices, pools, keeps_rows)
    }

    /// Adds the rows that `other` has seen, after its own.
    ///
    /// # Errors
    /// If the two have different designs, or their data does not fit.
    pub fn merge(&mut self, other: Self) -> Result<()> {
        let describe = |design: &Design| {
            (design.metrics.clone(), design.models, design.keys, design.resamples, design.seed)
        };
        if other.is_spoilt || describe(&self.design) != describe(&other.design) {
            return Err(Error::input("other", "has another design, or has failed"));
        }
        self.unless_spoilt(|this| {
            let numbers = this.ledger.merge(other.ledger)?;
            let pairs = this.trackers.iter_mut().flatten().zip(other.trackers.into_iter().flatten());
            pairs.into_iter().try_for_each(|(ours, theirs)| ours.merge(theirs, &numbers))
        })
    }

    /// About how many numbers it holds.
    pub fn size(&self) -> usize {
        let ledger = &self.ledger;
        let of_rows =
            ledger.slice_of_row.len() / 2 + ledger.pool_of_row.len() / 4 + 8 * ledger.slices.sizes.len();
        of_rows + self.trackers.iter().flatten().map(|tracker| tracker.size()).sum::<usize>()
    }

    /// The state, for another process that runs this same version. It is no format to store.
    ///
    /// # Errors
    /// If memory runs out.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        saved::seal(|out| {
            saved::write(&(env!("CARGO_PKG_VERSION"), &self.ledger), out)?;
            self.trackers.iter().flatten().try_for_each(|tracker| tracker.write(out))
        })
    }

    /// Continues from [`to_bytes`](Self::to_bytes) of an evaluator of the same design.
    ///
    /// # Errors
    /// If the bytes are damaged or come from another version.
    pub fn from_bytes(design: Design, bytes: &[u8]) -> Result<Self> {
        check_room(bytes.len(), 2)?;
        let (mut evaluator, (version, rest)) =
            (Self::new(design)?, saved::read::<&str>(saved::open(bytes)?.1)?);
        if version != env!("CARGO_PKG_VERSION") {
            return Err(saved::refusal("it comes from another version of lodestar-metrics"));
        }
        let (ledger, rest) = saved::read(rest)?;
        evaluator.ledger = ledger;
        let rest =
            evaluator.trackers.iter_mut().flatten().try_fold(rest, |rest, tracker| tracker.read(rest))?;
        if rest.is_empty() { Ok(evaluator) } else { Err(saved::inconsistent()) }
    }
}
