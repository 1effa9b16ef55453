"""Test runners, linters, formatters and generators whose words need no reading beyond their paths."""

from reviews.inspection.effects import Effect
from reviews.inspection.shell.command import Command
from reviews.inspection.shell.programs.project import BUILDS, CHECKS, FORMATS, SERVES, TESTS, tool
from reviews.inspection.shell.programs.rows import Table, does, looks, not_known, subcommands, unless


def _any_of(names: str) -> str:
    return "|".join(names.split())


def _virtual_environment(command: Command) -> None:
    BUILDS(command)
    found = command.options("-p --python --prompt")
    for folder in found.operands if found.has("--clear") else ():
        command.deletes(folder, "Empties", recursive=True)


_BUILDS_AFRESH = tool("Runs the project's build tools", empties=True)
_BY_VERB: Table = {
    "build|clean": _BUILDS_AFRESH,
    "make|compile|bundle|generate|g|gen|codegen|typegen|export|render|prepare|doc|docs": BUILDS,
    "dev|serve|server|start|preview|watch": SERVES,
    "lint|check|typecheck|tc|breaking|vet|validate|analyze|fix": CHECKS,
    "format|fmt": FORMATS,
    "test|spec|e2e|coverage": TESTS,
    "version|info|list|status": looks,
    "deploy|gh-deploy|publish|push": does(Effect.PUBLISH, "Publishes the project"),
}

PROGRAMS: Table = {
    _any_of(
        "pytest py.test nose2 behave jest vitest mocha ava tap jasmine karma rspec phpunit pest bats "
        "gotestsum prove ginkgo busted mutmut stryker wdio paratest behat cucumber cucumber-js"
    ): TESTS,
    _any_of(
        "ruff flake8 pylint pyflakes mypy pyright basedpyright ty bandit pycodestyle pydocstyle vulture "
        "lint-imports pyrefly pytype radon djlint pip-audit deptry pipdeptree "
        "eslint eslint_d biome oxlint ultracite stylelint tsc tsgo vue-tsc svelte-check knip madge depcheck "
        "depcruise dependency-cruiser jscpd ts-prune type-coverage size-limit attw publint syncpack "
        "commitlint lint-staged expo-doctor markdownlint markdownlint-cli2 cspell codespell typos vale "
        "golangci-lint staticcheck govulncheck gosec revive errcheck deadcode gocyclo benchstat "
        "rubocop standardrb brakeman erb_lint phpstan psalm phpcs rector swiftlint ktlint detekt clj-kondo "
        "hlint luacheck clang-tidy cppcheck cpplint gcov gcovr lcov llvm-cov javap scc "
        "shellcheck yamllint hadolint actionlint zizmor sqlfluff tflint tfsec kubeconform ansible-lint "
        "statix deadnix osv-scanner"
    ): CHECKS,
    _any_of(
        "black isort autopep8 yapf pyupgrade autoflake mdformat prettier oxfmt dprint gofmt goimports "
        "gofumpt golines gci rustfmt clang-format cmake-format shfmt taplo stylua php-cs-fixer phpcbf pint "
        "swiftformat swift-format xcbeautify xcpretty scalafmt csharpier ormolu fourmolu ocamlformat nixfmt "
        "alejandra treefmt buildifier"
    ): FORMATS,
    _any_of(
        "gcc g++ cc c++ clang clang++ rustc rustdoc javac kotlinc scalac swiftc ghc protoc ld ar nasm emcc "
        "nvcc gfortran"
    ): tool("Compiles the project's code", refused="-wrapper -fplugin -B --plugin"),
    _any_of(
        "webpack rollup rolldown rspack esbuild parcel tsup unbuild swc babel sass postcss "
        "tailwindcss svgo openapi-typescript graphql-codegen orval eleventy sphinx-build "
        "pyproject-build pyinstaller cython pip-compile mockgen mockery stringer sqlc wire templ "
        "swag oapi-codegen controller-gen xcodegen doxygen autoreconf pkg-config terraform-docs"
    ): BUILDS,
    "tsdown|typedoc": _BUILDS_AFRESH,
    "virtualenv": _virtual_environment,
    "ctest": tool("Runs the project's tests", refused="-D -T -S --build-and-test", is_test=True),
    "pdflatex|xelatex|lualatex|latexmk|bibtex|biber|tectonic": tool(
        "Typesets the project's text", refused="-e -r -Z -latex -pdflatex -latexoption"
    ),
    "air|sphinx-autobuild|http-server": SERVES,
    _any_of(
        "vite next nuxt nuxi astro ng react-scripts svelte-kit storybook expo react-router remix nest "
        "vue-cli-service electron-vite vitepress gatsby hugo jekyll mkdocs mdbook docusaurus buf wasm-pack"
    ): subcommands({**_BY_VERB, "sync": BUILDS}, bare=BUILDS),
    _any_of(
        "tauri trunk cross maturin fastapi quarto typst gqlgen gopls cue opa conftest tree-sitter tuist "
        "scala-cli elm gleam nimble crystal lake forge hardhat anchor srb steep cz commitizen"
    ): subcommands({**_BY_VERB, "develop": BUILDS}, bare=not_known),
    "pkl": subcommands({**_BY_VERB, "eval": unless("-x --expression", BUILDS)}),
    "ast-grep": unless("-i --interactive", CHECKS),
}
