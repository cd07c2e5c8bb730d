"""Help that lists a command's options under headings, the everyday ones first."""

import click

# Each heading's options, in order. Those that no heading names come last.
HEADINGS = {
    "Everyday": "output keep drop box markers emit detail segments classes model denoise soft "
    "width invert bandwidth columns modes plot recursive",
    "Superpixels and blobs": "superpixels compactness blobs radius",
    "Sizes": "min_size max_size",
    "Mean shift": "hs hr adaptive join weights bandwidth_from kernel kernel_from space fast seeds "
    "max_iter tol device",
    "Inputs": "mask nodata bands measure axes spacing per_slice scan delimiter decimal header",
    "Batches and scripts": "format suffix force resume dry_run as_json quiet jobs",
    "Large images": "memory tile scratch scheduler",
}


class HeadedCommand(click.Command):
    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        flags = [param for param in self.get_params(ctx) if isinstance(param, click.Option)]
        records = {flag.name: flag.get_help_record(ctx) for flag in flags}
        sections = {
            heading: [records.pop(name, None) for name in names.split()]
            for heading, names in HEADINGS.items()
        }
        for heading, section in (sections | {"Other": list(records.values())}).items():
            if rows := list(filter(None, section)):
                with formatter.section(heading):
                    formatter.write_dl(rows)
