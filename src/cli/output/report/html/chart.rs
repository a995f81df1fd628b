//! Step charts over the iterations.
//!
//! Each iteration is a column. Positions are percentages of the plot, so that a chart stretches to
//! any window while its labels keep their size.

use std::collections::BTreeMap;
use std::ops::Range;

use askama::Template;

use super::rows::Positions;
use crate::git::Oid;
use crate::history::audit::{Audit, AuditFinding};
use crate::history::walk::IterationCommits;
use crate::parse::config::Level;
use crate::util::text;

/// The chart has room for this many markers. Findings that are closer together share one.
const MARKERS_ACROSS: usize = 64;

#[derive(Default, Template)]
#[template(path = "report/chart.html")]
pub struct Chart {
    pub title: String,
    /// The latest value, in words.
    pub summary: String,
    columns: usize,
    /// SVG paths, with x measured in columns.
    line: String,
    area: String,
    /// What the line is heading for: all stories, or a metric's target.
    goal: String,
    x_ticks: Vec<Tick>,
    y_ticks: Vec<Tick>,
    markers: Vec<Marker>,
    /// The columns that errors cover.
    bands: Vec<Range<usize>>,
    pub green: Option<f64>,
}

struct Tick {
    at: f64,
    label: String,
}

/// The findings of one severity that begin close together. The most urgent represents them all.
struct Marker {
    severity: Level,
    /// An index into the list of findings.
    finding: usize,
    is_resolved: bool,
    label: String,
    others: usize,
    at: f64,
}

/// A vertical axis that begins and ends on round numbers.
struct Axis {
    low: f64,
    step: f64,
    steps: u32,
}

impl Chart {
    /// The chart of stories done, or `None` if no iteration has a plan with stories.
    pub fn of_progress(
        iterations: &[IterationCommits],
        findings: &[&AuditFinding],
        positions: &Positions,
        green: Option<Oid>,
    ) -> Option<Self> {
        let progress: Vec<_> = iterations
            .iter()
            .map(|iteration| {
                iteration.entries.last().and_then(|entry| entry.progress).unwrap_or_default()
            })
            .collect();
        let most = progress.iter().map(|&(_, all)| all).max().filter(|&most| most > 0)?;
        let (done, all) = progress.last()?;
        let axis = Axis::new(0.0, most as f64, 1.0);
        let series = |pick: fn(&(usize, usize)) -> usize| {
            progress.iter().map(move |counts| pick(counts) as f64).enumerate()
        };
        Some(Self {
            title: "Stories over the iterations".into(),
            summary: format!("{done} of {all} done"),
            goal: axis.path(series(|counts| counts.1), iterations.len()),
            markers: markers(findings, positions, iterations.len()),
            bands: bands(findings, positions),
            green: green
                .and_then(|green| positions.of(green))
                .map(|position| percent(position as f64 + 1.0, iterations.len())),
            ..Self::new(iterations, &axis, &series(|counts| counts.0).collect::<Vec<_>>())
        })
    }

    /// A chart for each metric that the stamps record.
    pub fn of_metrics(audit: &Audit, iterations: &[IterationCommits]) -> Vec<Self> {
        let mut readings = BTreeMap::<&str, Vec<(usize, f64)>>::new();
        for (position, iteration) in iterations.iter().enumerate() {
            let metrics = iteration.entries.iter().flat_map(|entry| &entry.stamp.metrics);
            for (name, value) in metrics.filter(|metric| metric.1.is_finite()) {
                readings.entry(name).or_default().push((position, *value));
            }
        }
        let chart = |(name, readings): (&str, Vec<(usize, f64)>)| {
            let gate = audit.status.as_ref().ok().and_then(|status| status.config.gate(name));
            let target = gate.and_then(|gate| gate.metric.as_ref()?.target);
            let values = || readings.iter().map(|reading| reading.1).chain(target);
            let finest = if values().all(|value| value.fract() == 0.0) { 1.0 } else { 0.001 };
            let axis = Axis::new(values().reduce(f64::min)?, values().reduce(f64::max)?, finest);
            let aim = target.map(|target| format!(", target {target}")).unwrap_or_default();
            Some(Self {
                title: text::line(name, 60),
                summary: format!("from {} to {}{aim}", readings.first()?.1, readings.last()?.1),
                goal: axis.path(target.map(|target| (0, target)).into_iter(), iterations.len()),
                ..Self::new(iterations, &axis, &readings)
            })
        };
        readings.into_iter().filter_map(chart).collect()
    }

    fn new(iterations: &[IterationCommits], axis: &Axis, values: &[(usize, f64)]) -> Self {
        let columns = iterations.len();
        let line = axis.path(values.iter().copied(), columns);
        Self {
            columns,
            area: format!("{line}V100H{}Z", values.first().map_or(0, |first| first.0)),
            line,
            x_ticks: x_ticks(iterations),
            y_ticks: axis.ticks(),
            ..Self::default()
        }
    }
}

/// Labels the iterations with round numbers. Merged branches can repeat a number, so a label that
/// is too close to the previous one is skipped.
fn x_ticks(iterations: &[IterationCommits]) -> Vec<Tick> {
    let every = round_step(iterations.len() as f64 / 7.0).max(1.0) as usize;
    let (mut ticks, mut free_from) = (Vec::new(), 0);
    for (position, iteration) in iterations.iter().enumerate() {
        if position >= free_from
            && iteration.shown_number().is_some_and(|it| it % every as i64 == 0)
        {
            let at = percent(position as f64 + 0.5, iterations.len());
            ticks.push(Tick { at, label: iteration.number.to_string() });
            free_from = position + every * 3 / 4;
        }
    }
    ticks
}

/// `findings` must be sorted with the most urgent first.
fn markers(findings: &[&AuditFinding], positions: &Positions, columns: usize) -> Vec<Marker> {
    let mut markers = BTreeMap::<(Level, usize), Marker>::new();
    for (index, audited) in findings.iter().enumerate() {
        let finding = &audited.finding;
        let Some(span) =
            positions.span(&finding.commits).filter(|_| finding.severity > Level::Note)
        else {
            continue;
        };
        let first = span.start;
        markers
            .entry((finding.severity, first * MARKERS_ACROSS / columns))
            .and_modify(|marker| marker.others += 1)
            .or_insert_with(|| Marker {
                severity: finding.severity,
                finding: index,
                is_resolved: audited.resolution.is_resolved(),
                label: format!("{}: {}", finding.kind, text::line(&finding.message, 160)),
                others: 0,
                at: percent(first as f64 + 0.5, columns),
            });
    }
    markers.into_values().collect()
}

/// The columns that errors cover. Overlapping ranges are joined, so that their shading is even.
fn bands(findings: &[&AuditFinding], positions: &Positions) -> Vec<Range<usize>> {
    let errors = findings.iter().filter(|audited| audited.finding.severity == Level::Error);
    let mut bands: Vec<_> =
        errors.filter_map(|audited| positions.span(&audited.finding.commits)).collect();
    bands.sort_by_key(|band| band.start);
    bands.dedup_by(|next, band| {
        let overlaps = next.start <= band.end;
        if overlaps {
            band.end = band.end.max(next.end);
        }
        overlaps
    });
    bands
}

impl Axis {
    /// No step is finer than `finest`, so that counts get whole numbers.
    fn new(least: f64, most: f64, finest: f64) -> Self {
        let range = if most > least { most - least } else { least.abs() / 10.0 };
        let step = round_step(range / 5.0).max(finest);
        let low = (least / step).floor() * step;
        Self { low, step, steps: (((most - low) / step).ceil() as u32).clamp(1, 8) }
    }

    /// How far `value` is from the top of the plot, as a percentage.
    fn position(&self, value: f64) -> f64 {
        percent(f64::from(self.steps) - (value - self.low) / self.step, self.steps as usize)
    }

    fn ticks(&self) -> Vec<Tick> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        let values = (0..=self.steps).map(|count| self.low + self.step * f64::from(count));
        values
            .map(|value| Tick { at: self.position(value), label: format!("{value:.decimals$}") })
            .collect()
    }

    /// A line on which each value lasts until the next, and the last until column `end`.
    fn path(&self, values: impl Iterator<Item = (usize, f64)>, end: usize) -> String {
        let mut corners: Vec<_> =
            values.map(|(column, value)| (column, self.position(value))).collect();
        corners.dedup_by_key(|corner| corner.1);
        let Some(((x, y), rest)) = corners.split_first() else { return String::new() };
        let rest: String = rest.iter().map(|(x, y)| format!("H{x}V{y}")).collect();
        format!("M{x} {y}{rest}H{end}")
    }
}

/// The least of 1, 2 or 5 times a power of ten that is at least `rough`.
fn round_step(rough: f64) -> f64 {
    let power = 10_f64.powf(rough.log10().floor());
    [1.0, 2.0, 5.0]
        .into_iter()
        .map(|factor| factor * power)
        .find(|&step| step >= rough)
        .unwrap_or(10.0 * power)
}

/// `part` as a percentage of `whole`, to two decimals.
fn percent(part: f64, whole: usize) -> f64 {
    (part / whole as f64 * 10_000.0).round() / 100.0
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labels(axis: &Axis) -> String {
        axis.ticks().into_iter().map(|tick| tick.label).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn an_axis_covers_its_values_with_round_numbers() {
        assert_eq!(labels(&Axis::new(0.0, 3.0, 1.0)), "0 1 2 3");
        assert_eq!(labels(&Axis::new(0.0, 173.0, 1.0)), "0 50 100 150 200");
        assert_eq!(labels(&Axis::new(80.3, 81.2, 0.001)), "80.2 80.4 80.6 80.8 81.0 81.2");
        assert_eq!(labels(&Axis::new(-3.0, 4.0, 1.0)), "-4 -2 0 2 4");
        assert_eq!(labels(&Axis::new(0.0, 0.0, 1.0)), "0 1");
    }

    #[test]
    fn a_path_turns_only_where_the_value_changes() {
        let values = [0.0, 1.0, 1.0, 1.0, 4.0].into_iter().enumerate();
        assert_eq!(Axis::new(0.0, 4.0, 1.0).path(values, 5), "M0 100H1V75H4V0H5");
    }
}
