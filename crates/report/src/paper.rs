//! The files that `report --figures` saves: figures, their data, tables, and a LaTeX document that holds them all.

use std::sync::Arc;

use pqshake_catalogue::{UnknownName, choose};
use resvg::{tiny_skia, usvg};

use crate::chart::{PIXELS_PER_INCH, Paper};
use crate::document::Selection;
use crate::figures::{self, Figure};
use crate::format::latex::{escape, tabular};
use crate::prose::joined;
use crate::report::Report;

/// The LaTeX document that holds every figure and table.
const DOCUMENT: &str = "report.tex";
/// The resolution of a PNG, which is what journals ask of line art.
const DOTS_PER_INCH: f32 = 600.0;
/// A table of more rows than fit a page goes on in another file.
const MAX_ROWS: usize = 40;
/// The width of a figure, unless the user gives one: that of a page with two columns.
const FULL_WIDTH_IN: f64 = 7.0;

/// A value of `--figure-format`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FigureFormat {
    /// A vector drawing, whose text stays text.
    Svg,
    /// A vector drawing with its font embedded, for LaTeX.
    Pdf,
    /// A bitmap.
    Png,
}

impl FigureFormat {
    const ALL: [Self; 3] = [Self::Pdf, Self::Png, Self::Svg];

    /// The format with this name.
    pub fn named(name: &str) -> Result<Self, UnknownName> {
        choose("figure format", name, Self::ALL.map(|format| (format.extension(), format)))
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Svg => "svg",
            Self::Pdf => "pdf",
            Self::Png => "png",
        }
    }

    fn convert(self, svg: &str, options: &usvg::Options) -> Vec<u8> {
        let tree = || usvg::Tree::from_str(svg, options).expect("a chart is valid SVG");
        match self {
            Self::Svg => svg.into(),
            Self::Pdf => {
                let page = svg2pdf::PageOptions { dpi: options.dpi };
                svg2pdf::to_pdf(&tree(), Default::default(), page).expect("the font can be embedded")
            }
            Self::Png => {
                let (tree, scale) = (tree(), DOTS_PER_INCH / options.dpi);
                let [width, height] =
                    [tree.size().width(), tree.size().height()].map(|side| (side * scale).round() as u32);
                let mut image = tiny_skia::Pixmap::new(width, height).expect("a chart has an area");
                resvg::render(&tree, tiny_skia::Transform::from_scale(scale, scale), &mut image.as_mut());
                encode_png(&image).expect("memory takes all that is written")
            }
        }
    }
}

/// A PNG that states its resolution, so that a word processor shows it at its own size. A chart is opaque.
fn encode_png(image: &tiny_skia::Pixmap) -> Result<Vec<u8>, png::EncodingError> {
    let (mut bytes, per_metre) = (Vec::new(), (DOTS_PER_INCH / 0.0254).round() as u32);
    let mut encoder = png::Encoder::new(&mut bytes, image.width(), image.height());
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_pixel_dims(Some(png::PixelDimensions { xppu: per_metre, yppu: per_metre, unit: png::Unit::Meter }));
    encoder.write_header()?.write_image_data(image.data())?;
    Ok(bytes)
}

/// How figures and tables are saved.
pub struct Options {
    /// The width of each figure in inches. With one, a figure that is taller than a page goes on in further files.
    pub width_in: Option<f64>,
    /// Each figure is saved in all of these.
    pub formats: Vec<FigureFormat>,
    /// The tables and their columns, which must have passed [`Report::check`].
    pub selection: Selection,
}

/// Hands the name and the contents of each file to `save`, and gives the numbers of figures and of tables.
pub fn save_all<E>(
    report: &Report,
    options: &Options,
    mut save: impl FnMut(&str, &[u8]) -> Result<(), E>,
) -> Result<[usize; 2], E> {
    let mut document = report.document();
    let (figures, fonts, mut body) = (figures::of(&document.scopes), fonts(), String::new());
    let width_in = options.width_in.unwrap_or(FULL_WIDTH_IN);
    let paper = Paper { width: (width_in * PIXELS_PER_INCH).round() as i32, is_paged: options.width_in.is_some() };
    let for_latex = FigureFormat::ALL[..2].iter().find(|format| options.formats.contains(format));
    for figure in &figures {
        save(&format!("{}.csv", figure.name), figure.csv().join("").as_bytes())?;
        for (svg, number) in figure.files(paper).iter().zip(1..) {
            let name = if number == 1 { figure.name.clone() } else { format!("{}-part-{number}", figure.name) };
            for format in &options.formats {
                save(&format!("{name}.{}", format.extension()), &format.convert(svg, &fonts))?;
            }
            body.extend(for_latex.map(|format| float(figure, &format!("{name}.{}", format.extension()), width_in)));
        }
    }

    document.select(&options.selection).expect("the selection was checked");
    let (notes, mut tables) = (document.mark_notes(), 0);
    for chapter in document.order().into_iter().map(|index| &document.chapters[index]) {
        for (table, first) in chapter
            .tables
            .iter()
            .flat_map(|table| (0..table.rows.len()).step_by(MAX_ROWS).map(move |first| (table, first)))
        {
            let mut table = table.slice(first..table.rows.len().min(first + MAX_ROWS));
            (table.title, tables) = (joined([&document.heading(chapter), &table.title], ". "), tables + 1);
            save(&format!("table-{tables}.tex"), tabular(&table, &notes).as_bytes())?;
            let own = table
                .note_numbers()
                .into_iter()
                .map(|number| format!("\\par\\smallskip {{[}}{number}] {}\n", escape(&notes[number - 1])));
            body += &format!(
                "\\begin{{table}}[h]\n\\caption{{{}}}\n\\medskip\\footnotesize\n\\input{{table-{tables}}}\n{}\\end{{table}}\n\\clearpage\n\n",
                escape(&table.title),
                own.collect::<String>()
            );
        }
    }
    let head = "\\documentclass{article}\n\\usepackage[margin=0.7in]{geometry}\n\\usepackage{graphicx}\n\\setlength{\\tabcolsep}{4pt}\n\\begin{document}\n\n";
    let method = escape(&document.method.join(" ").replace('`', ""));
    save(DOCUMENT, format!("{head}{body}\\noindent {method}\n\\end{{document}}\n").as_bytes())?;
    Ok([figures.len(), tables])
}

/// A `figure` environment that shows this file at its own size.
fn float(figure: &Figure, file: &str, width_in: f64) -> String {
    let caption = escape(&format!("{}. {}", figure.title, figure.caption.replace('`', "")));
    format!(
        "\\begin{{figure}}[h]\n\\centering\n\\includegraphics[width={width_in:.3}in]{{{file}}}\n\\caption{{{caption}}}\n\
         \\end{{figure}}\n\\clearpage\n\n"
    )
}

/// The font is part of the program, so that a figure looks the same on a machine that has none.
fn fonts() -> usvg::Options<'static> {
    let mut fonts = usvg::fontdb::Database::new();
    for font in [dejavu::sans_condensed::regular(), dejavu::sans_condensed::bold()] {
        fonts.load_font_source(usvg::fontdb::Source::Binary(Arc::new(font)));
    }
    let family = fonts.faces().next().expect("the font is valid").families[0].0.clone();
    fonts.set_sans_serif_family(family);
    usvg::Options { fontdb: Arc::new(fonts), ..usvg::Options::default() }
}
