//! The solver's promises, checked from the lists of pairs rather than from its rules.

use std::collections::HashSet;

use meshkiln_geometry::{Cells, Progress, positions};
use meshkiln_synth::{
    Conflict, Count, Error, Label, LabelSet, OPEN, Options, Order, Path, Problem, Propagator, Rules,
    Solution, mix_seed, solve, solve_chunk,
};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

type Pairs = Vec<Vec<[Label; 2]>>;

fn rules_of(labels: usize, pairs: &Pairs) -> Rules {
    Rules::of_pairs(vec![1.0; labels], pairs).unwrap()
}

fn obeys(grid: &Cells<Label>, pairs: &Pairs, periodic: [bool; 3]) -> bool {
    grid.positions().all(|cell| {
        pairs.iter().enumerate().all(|(axis, pairs)| {
            let mut next = cell;
            next[axis] += 1;
            (next[axis] == grid.size[axis] && !periodic[axis])
                || pairs.contains(&[grid[cell], *grid.wrapped(next)])
        })
    })
}

/// Pipes, as a bit for each side from −x to +z on which one leaves the cell.
fn pipes(shapes: &[u8], axes: usize) -> (Rules, Pairs) {
    let pairs = Vec::from_iter((0..axes).map(|axis| {
        let all = positions([0..shapes.len(), 0..shapes.len(), 0..1]);
        let fitting = all.filter(|&[a, b, _]| shapes[a] >> (2 * axis + 1) & 1 == shapes[b] >> (2 * axis) & 1);
        fitting.map(|[a, b, _]| [a as Label, b as Label]).collect()
    }));
    (rules_of(shapes.len(), &pairs), pairs)
}

/// Nothing, two straights and four bends: pipes that cannot end, which often contradict.
const LOOPS: [u8; 7] = [0, 0b0011, 0b1100, 0b0101, 0b0110, 0b1001, 0b1010];

fn run(problem: &Problem, options: Options) -> Result<Solution, Error> {
    solve(problem, &options, &Progress::none())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(7), ..Default::default() })]

    #[test]
    fn small_problems_are_solved_or_refuted_as_trying_every_grid_tells(
        size in prop::sample::select(vec![[3, 3, 1], [2, 2, 2], [1, 7, 1], [4, 2, 1], [1, 1, 1]]),
        periodic: [bool; 3],
        order in prop::sample::select(vec![Order::Scan, Order::Entropy, Order::Fewest]),
        block in prop::option::of([1..4usize, 1..4, 1..3]),
        seed: u64,
    ) {
        let is_allowed = |axis: usize, a: usize, b: usize| mix_seed(seed, [axis, a, b].map(|it| it as u64)) % 9 < 4;
        let pairs: Pairs = Vec::from_iter((0..3).map(|axis| {
            let all = positions([0..3, 0..3, 0..1]).filter(|&[a, b, _]| is_allowed(axis, a, b));
            all.map(|[a, b, _]| [a as Label, b as Label]).collect()
        }));
        let rules = rules_of(3, &pairs);
        let mut problem = Problem::new(&rules, size).unwrap();
        problem.periodic = periodic;
        match run(&problem, Options { seed, order, block, ..Options::default() }) {
            Ok(solution) => prop_assert!(obeys(&solution.labels, &pairs, periodic)),
            Err(error) => {
                prop_assert!(matches!(error, Error::Impossible(_)), "{error:?}");
                let cells = size.iter().product::<usize>() as u32;
                let grid = |code: u32| Cells { size, values: (0..cells).map(|at| (code / 3u32.pow(at) % 3) as Label).collect() };
                prop_assert!((0..3u32.pow(cells)).all(|code| !obeys(&grid(code), &pairs, periodic)));
            }
        }
    }
}

#[test]
fn contradictions_are_repaired_and_only_the_seed_decides_the_result() {
    let (rules, pairs) = pipes(&[&[0], &LOOPS[3..]].concat(), 2);
    let mut problem = Problem::new(&rules, [41, 37, 1]).unwrap();
    problem.periodic = [true, true, false];
    for (order, block) in
        [(Order::Entropy, None), (Order::Fewest, Some([9, 7, 1])), (Order::Scan, Some([8, 8, 1]))]
    {
        let options = Options { order, block, ..Options::default() };
        let on = |threads, options| {
            rayon::ThreadPoolBuilder::new()
                .num_threads(threads)
                .build()
                .unwrap()
                .install(|| run(&problem, options).unwrap())
        };
        let first = on(1, options);
        assert!(obeys(&first.labels, &pairs, problem.periodic));
        assert!(first.report.contradictions > 0, "{order:?}");
        assert_eq!(first, on(3, Options { propagator: Some(Propagator::Ac4), ..options }));
        assert_ne!(first.labels, on(1, Options { seed: 1, ..options }).labels);
        let filmed = on(2, Options { frames: 16, ..options });
        assert!(filmed.labels == first.labels && filmed.frames.last() == Some(&first.labels));
        assert!(
            (8..=16).contains(&filmed.frames.len())
                && filmed.frames[0].values.contains(&OPEN) == block.is_none()
        );
    }
}

#[test]
fn blocks_in_three_dimensions_leave_no_part_as_it_started() {
    let shapes = Vec::from_iter((0..64u8).filter(|shape| matches!(shape.count_ones(), 0 | 2)));
    let (rules, pairs) = pipes(&shapes, 3);
    let mut problem = Problem::new(&rules, [16, 16, 12]).unwrap();
    problem.periodic = [true, false, false];
    problem.restrict([0..16, 0..16, 0..1], &LabelSet::of(shapes.len(), |label| label == 0));
    let Solution { labels, report, .. } =
        run(&problem, Options { block: Some([5; 3]), ..Options::default() }).unwrap();
    assert!(
        obeys(&labels, &pairs, problem.periodic) && labels.values[..256] == [0; 256] && report.blocks > 100
    );
    for corner in positions([0..4, 0..4, 0..3]) {
        let part = HashSet::<Label>::from_iter(
            positions(corner.map(|at| 4 * at..4 * at + 4)).map(|cell| labels[cell]),
        );
        assert!(part.len() > 6, "{corner:?}");
    }
}

#[test]
fn chunks_are_pieces_of_one_world() {
    // Without the empty cell, no label may neighbour itself both ways.
    for shapes in [&LOOPS[..], &LOOPS[3..]] {
        let (rules, pairs) = pipes(shapes, 2);
        let options = Options { seed: 5, block: Some([7, 6, 1]), ..Options::default() };
        let chunk = |size, at| {
            solve_chunk(&Problem::new(&rules, size).unwrap(), at, None, &options, &Progress::none())
        };
        let whole = chunk([30, 20, 1], [-1, 1000]).unwrap().labels;
        assert!(obeys(&whole, &pairs, [false; 3]));
        for [column, row, _] in positions([0..3, 0..2, 0..1]) {
            let part = chunk([10, 10, 1], [column as i32 - 3, row as i32 + 2000]).unwrap().labels;
            assert_eq!(
                part,
                Cells::from_fn(part.size, |[x, y, _]| whole[[10 * column + x, 10 * row + y, 0]])
            );
        }
        assert!(shapes.len() == 4 || whole != chunk([30, 20, 1], [0, 1000]).unwrap().labels);
    }
}

#[test]
fn counts_are_met_and_pipes_join_their_ends() {
    let shapes = Vec::from_iter(0..16u8);
    let (rules, pairs) = pipes(&shapes, 2);
    let with_exits = |exits: u32| LabelSet::of(16, |label| label.count_ones() == exits);
    for seed in 0..4 {
        let mut problem = Problem::new(&rules, [20, 20, 1]).unwrap();
        problem.counts = vec![
            Count { labels: with_exits(0), least: 200, most: 400 },
            Count { labels: with_exits(1), least: 9, most: 9 },
            Count { labels: with_exits(4), least: 0, most: 0 },
        ];
        problem.path =
            Some(Path::new(&rules, &LabelSet::of(16, |label| label > 0), &with_exits(1)).by_exits(&rules));
        let grid = run(&problem, Options { seed, ..Options::default() }).unwrap().labels;
        let having =
            |exits| Vec::from_iter(grid.positions().filter(|&cell| grid[cell].count_ones() == exits));
        assert!(obeys(&grid, &pairs, [false; 3]));
        assert!(having(0).len() >= 200 && having(1).len() == 9 && having(4).is_empty());
        let (mut reached, mut pending) = (HashSet::new(), vec![having(1)[0]]);
        while let Some(cell @ [x, y, _]) = pending.pop() {
            if x < 20 && y < 20 && reached.insert(cell) {
                let around =
                    [[x.wrapping_sub(1), y, 0], [x + 1, y, 0], [x, y.wrapping_sub(1), 0], [x, y + 1, 0]];
                pending.extend((0..4).filter(|side| grid[cell] >> side & 1 == 1).map(|side| around[side]));
            }
        }
        assert!(having(1).iter().all(|end| reached.contains(end)));
    }
}

#[test]
fn a_failure_says_whether_it_is_proved() {
    let (rules, _) = pipes(&[&LOOPS[..], &[0b0001]].concat(), 2);
    let only = |wanted: Label| LabelSet::of(8, move |label| label == wanted);
    // One loose end on a torus is impossible, but only a vast search could show it.
    let mut problem = Problem::new(&rules, [12, 12, 1]).unwrap();
    problem.periodic = [true, true, false];
    problem.restrict([0..1, 0..1, 0..1], &only(7));
    for rest in [[1..12, 0..12, 0..1], [0..1, 1..12, 0..1]] {
        problem.restrict(rest, &LabelSet::of(8, |label| label != 7));
    }
    let options = Options { effort: Some(50_000), ..Options::default() };
    let result = run(&problem, options);
    assert!(matches!(
        result,
        Err(Error::GaveUp { steps: 50_000..60_000, conflict: Conflict::Neighbours { .. } })
    ));
    problem.restrict([11..12, 0..1, 0..1], &only(0));
    assert!(matches!(run(&problem, options), Err(Error::Impossible(Conflict::Neighbours { .. }))));

    let mut problem = Problem::new(&rules, [5, 5, 1]).unwrap();
    problem.counts.push(Count { labels: only(0), least: 26, most: 30 });
    assert_eq!(run(&problem, options), Err(Error::Impossible(Conflict::Count(0))));
    assert!(matches!(Problem::new(&rules, [1 << 16, 1 + (1 << 15), 1]), Err(Error::Size)));
}

#[test]
fn labels_are_drawn_by_weight() {
    let all = vec![[0, 0], [0, 1], [1, 0], [1, 1]];
    let rules = Rules::of_pairs(vec![3.0, 1.0], &[all.clone(), all]).unwrap();
    let grid = run(&Problem::new(&rules, [100, 100, 1]).unwrap(), Options::default()).unwrap().labels;
    assert!((2350..2650).contains(&grid.values.iter().filter(|&&label| label == 1).count()));
}

#[test]
fn blocks_with_nothing_to_start_from_can_be_kept_from_solving_the_whole() {
    // Labels only rise along x, so no solution repeats.
    let rising = (0..40).flat_map(|low| (low + 1..40).map(move |high| [low, high])).collect();
    let rules = rules_of(40, &vec![rising, (0..40).map(|label| [label; 2]).collect()]);
    let problem = Problem::new(&rules, [12, 12, 1]).unwrap();
    let options = Options { block: Some([6, 6, 1]), ..Options::default() };
    assert!(run(&problem, options).is_ok());
    assert_eq!(run(&problem, Options { blocks_only: true, ..options }), Err(Error::NoBase));
}
