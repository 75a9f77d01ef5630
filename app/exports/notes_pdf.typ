// The layout of the notes as a PDF. notes_pdf.py describes the blocks.
// This file must import no package, because Typst would download it.
#let data = json(bytes(sys.inputs.document))
#let (accent, faint, rule, wash, mark) = ("17636b", "596068", "dcd9d0", "f0eee8", "fbefc4").map(rgb)

// A character that none of these fonts has is taken from any other font on the machine.
#let han = "Noto Sans CJK " + (ja: "JP", ko: "KR").at(data.language, default: "SC")
#let fonts = ("Noto Sans", "Noto Sans Arabic", "Noto Sans Hebrew", han, "DejaVu Sans", "Arial", "Libertinus Serif")

#set document(title: data.title, date: none)
#set page(paper: "a4", margin: 22mm, numbering: "1")
#set text(font: fonts, size: 10pt, lang: data.language, dir: ltr)
#set par(leading: 0.75em)
#set list(spacing: 0.95em)
#set enum(spacing: 0.95em)
#show heading.where(level: 1): set text(size: 17pt)
#show raw: set text(font: ("DejaVu Sans Mono", ..fonts), size: 8.5pt, dir: ltr)

// A long address or path may break anywhere, or it would run off the page.
#let breakable(length, body) = {
  show regex("[!-~]{" + str(length) + ",}"): word => word.text.clusters().map(box).join()
  body
}

#let directed(item, body) = {
  set text(dir: if item.rtl { rtl } else { ltr })
  body
}

#let labelled(item) = {
  if item.label != "" { strong(item.label + ": ") }
  item.text
}

#let listing(code) = directed((rtl: false), block(
  width: 100%, fill: wash, inset: 6pt, radius: 3pt, above: 0.7em, breakable(70, raw(code, block: true)),
))

#let note(item) = {
  directed(item, par(labelled(item) + " " + box(text(fill: accent, size: 0.85em, item.time))))
  if item.code != "" { listing(item.code) }
}

#let render(item) = {
  if item.type == "heading" {
    directed(item, block(width: 100%, sticky: true, above: 1.8em, below: 1em, heading(level: item.level, item.text)))
  } else if item.type == "paragraph" {
    let body = directed(item, par(labelled(item)))
    if item.style == "warning" { block(width: 100%, fill: mark, inset: 7pt, radius: 3pt, body) }
    else if item.style == "metadata" { text(fill: faint, body) }
    else { body }
  } else if item.type == "notes" {
    let notes = item.items.map(note)
    directed(item, if item.start == none { list(..notes) } else { enum(start: item.start, ..notes) })
  } else if item.type == "table" {
    let cell(content) = directed(content, breakable(calc.max(8, calc.quo(72, item.shares.len())), content.text))
    directed(item, table(
      columns: item.shares.map(share => share * 1fr),
      align: if item.rtl { right } else { left },
      stroke: (x: none, y: 0.5pt + rule),
      table.header(..item.rows.first().map(cell).map(strong)),
      ..item.rows.slice(1).flatten().map(cell),
    ))
  } else if item.type == "picture" {
    context {
      let size = measure(image(item.path))
      let width = calc.min(125mm, 70mm * (size.width / size.height))
      block(stroke: 0.5pt + rule, inset: 0.5pt, image(item.path, width: width, alt: item.description))
    }
  } else {
    listing(item.code)
  }
}

#breakable(70, data.blocks.map(render).join())
