//! Rows that stand for the rest when a method is chosen.

/// `count` of `0..len`, or all of them if there are no more. Multiples of the golden ratio spread evenly,
/// and fall in step with no period of the data.
pub fn spread(len: usize, count: usize) -> impl Iterator<Item = usize> {
    let scattered =
        move |index: usize| ((index as f64 * 0.618_033_988_749_895).fract() * len as f64) as usize;
    (0..count.min(len)).map(move |index| if len <= count { index } else { scattered(index) })
}
