//! A table to tab-separated text.

pub enum Column<'a> {
    /// Each is written in the fewest digits that read back exactly; NaN is empty.
    Numbers(&'a [f64]),
    Texts(Vec<&'a str>),
}

/// A line for each of the first `rows` cells of the columns.
pub fn lines(columns: &[Column], rows: usize) -> Vec<u8> {
    let (mut text, mut buffer) = (Vec::new(), ryu::Buffer::new());
    for row in 0..rows {
        for (place, column) in columns.iter().enumerate() {
            let cell = match column {
                Column::Numbers(values) if values[row].is_nan() => "",
                Column::Numbers(values) => buffer.format(values[row]),
                Column::Texts(texts) => texts[row],
            };
            text.extend_from_slice(cell.as_bytes());
            text.push(if place + 1 < columns.len() {
                b'\t'
            } else {
                b'\n'
            });
        }
    }
    text
}
