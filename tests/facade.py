"""An import-linter contract: no package reaches into the modules of another."""

from importlinter import Contract, ContractCheck, output


class FacadeContract(Contract):
    def check(self, graph, verbose):
        breaches = [
            f"{importer} -> {imported}"
            for importer in sorted(graph.modules)
            for imported in graph.find_modules_directly_imported_by(importer)
            if imported.split(".")[:2] != importer.split(".")[:2]
            and imported.count(".") > 1
            and not graph.find_children(imported)
        ]
        return ContractCheck(kept=not breaches, metadata={"breaches": breaches})

    def render_broken_contract(self, check):
        for breach in check.metadata["breaches"]:
            output.print_error(breach)
