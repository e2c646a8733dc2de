"""`svcat-bot diagnose`"""

from typing import Annotated

import typer


def diagnose(paths: list[str], output: Annotated[str, typer.Option("-o")] = "json") -> None:
    import json

    from bot.diagnosis.library import Library, python_playbooks
    from bot.diagnosis.offline import diagnose_files
    from bot.logs import configure_logs
    from bot.model.tuning import Tuning

    configure_logs("warning")
    report = diagnose_files(paths, Library(python_playbooks()), Tuning())
    print(json.dumps(report.as_json(), indent=2))
    raise typer.Exit(1 if report.alerts else 0)
