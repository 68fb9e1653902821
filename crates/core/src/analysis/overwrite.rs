//! Writing over an old report, which lets it be updated without allocating.

/// Makes `list` as long as `items`, and lets `write` fill each entry in.
pub(super) fn overwrite<T: Default, I>(
    list: &mut Vec<T>,
    items: impl IntoIterator<Item = I>,
    mut write: impl FnMut(&mut T, I),
) {
    let items = items.into_iter();
    // Entries are large, and most lists are short.
    list.reserve_exact(items.size_hint().0.saturating_sub(list.len()));
    let mut count = 0;
    for item in items {
        if count == list.len() {
            list.push(T::default());
        }
        write(&mut list[count], item);
        count += 1;
    }
    list.truncate(count);
}
