name: Test and publish

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
          cache: pip
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl --ignore --write kernel.apparmor_restrict_unprivileged_userns=0
      - name: Lint, test and build the book
        run: bash .ci/run
        env:
          CHROMIUM: google-chrome
          FIREFOX: firefox
      - uses: actions/upload-pages-artifact@v3
        with:
          path: jupyter_book/_build/html
      - uses: actions/upload-artifact@v4
        with:
          name: notebooks
          path: jupyter_book/_build/html/_sources

  learner:
    name: Learner (${{ matrix.os }}, ${{ matrix.installer }})
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        installer: [pip, conda]
    defaults:
      run:
        # Only a login shell activates the conda environment. On macOS it also reorders PATH,
        # which would hide the Python from setup-python.
        shell: bash ${{ matrix.installer == 'conda' && '-l' || '' }} -eo pipefail {0}
    steps:
      - uses: actions/checkout@v4
      - if: matrix.installer == 'pip'
        uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - if: matrix.installer == 'pip'
        run: python -m pip install ".[test]"
      - if: matrix.installer == 'conda'
        uses: conda-incubator/setup-miniconda@v3
        with:
          miniforge-version: latest
          environment-file: environment.yml
          activate-environment: grid-to-adam
      - name: Copy the course, list the progress and run the copied notebooks
        run: bash .ci/learner
      - name: Test the library, the exercises and the lab
        run: >
          python -m pytest -q -n auto course_lib tests --ignore tests/grading --ignore tests/lms
          --ignore tests/compatibility/test_format1_keys.py

  lower-bounds:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: python -m pip install uv
      - run: bash .ci/lower-bounds

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4

  # Colab and Binder open the notebooks from this branch. Each has a cell that installs the course.
  notebooks:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: notebooks
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v4
      - run: git switch --orphan notebooks
      - uses: actions/download-artifact@v4
        with:
          name: notebooks
      - run: |
          git add --all
          git -c user.name=github-actions -c user.email=github-actions@github.com \
            commit --message "Notebooks of $GITHUB_SHA"
          git push --force origin notebooks
