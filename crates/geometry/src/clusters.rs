//! Sorts things into a few groups of like ones, by halving the group that varies most (after Heckbert 1982).

/// A thing to be grouped.
pub struct Weighted<T, const N: usize> {
    /// The thing.
    pub item: T,
    /// What it is like, in units that are equally important.
    pub traits: [f64; N],
    /// How much it counts.
    pub count: f64,
}

impl<T, const N: usize> Weighted<T, N> {
    /// The mean of one trait.
    pub fn mean(group: &[Self], axis: usize) -> f64 {
        group.iter().map(|it| it.traits[axis] * it.count).sum::<f64>()
            / group.iter().map(|it| it.count).sum::<f64>()
    }

    /// A group, with the trait that varies most in it and by how much.
    fn rated(group: Vec<Self>) -> (f64, usize, Vec<Self>) {
        let spread = |axis: usize| {
            let mean = Self::mean(&group, axis);
            (group.iter().map(|it| (it.traits[axis] - mean).powi(2) * it.count).sum::<f64>(), axis)
        };
        let (spread, axis) =
            (0..N).map(spread).fold((0.0, 0), |most, it| if it.0 > most.0 { it } else { most });
        (if group.len() > 1 { spread } else { -1.0 }, axis, group)
    }
}

/// At most `most` groups, none empty. If there are no more entries than that, each is alone.
pub fn clusters<T, const N: usize>(entries: Vec<Weighted<T, N>>, most: usize) -> Vec<Vec<Weighted<T, N>>> {
    if entries.len() <= most {
        return entries.into_iter().map(|entry| vec![entry]).collect();
    }
    let mut groups = vec![Weighted::rated(entries)];
    while let Some(widest) = (0..groups.len()).max_by(|&a, &b| groups[a].0.total_cmp(&groups[b].0))
        && groups[widest].0 > 1e-9
        && groups.len() < most
    {
        let (_, axis, mut group) = groups.swap_remove(widest);
        let middle = Weighted::mean(&group, axis);
        group.sort_by(|a, b| a.traits[axis].total_cmp(&b.traits[axis]));
        let upper =
            group.split_off(group.partition_point(|it| it.traits[axis] < middle).clamp(1, group.len() - 1));
        groups.extend([group, upper].map(Weighted::rated));
    }
    groups.into_iter().map(|(.., group)| group).collect()
}
