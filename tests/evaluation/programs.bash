# The evaluation set: programs that the model is never trained on.
#
# Each is a function that takes a size and a rough number of seconds, runs in the work directory,
# and prints its rate last: work per second, in units that do not depend on the size.
# shellcheck disable=SC2016 # awk's variables
EVALUATION=$(dirname "${BASH_SOURCE[0]}")
export OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 LC_ALL=C

# NAME LARGE SMALL FUNCTION [ARGUMENT...]. The small size holds 2 to 3 MiB.
list_programs() {
    cat <<'TABLE'
stress-ng-stream      32768 256  stress_stream
stress-ng-matrix-add  4096  480  stress_matrix add
stress-ng-transpose   4000  560  stress_matrix trans
sysbench-random-read  256   2    sysbench_memory rnd read
sysbench-write        256   2    sysbench_memory seq write
mbw-memcpy            256   1    mbw_copy 0
numpy-add             8e6   1e5  numpy add
numpy-sin             16e6  15e4 numpy sin
numpy-take            8e6   1e5  numpy take
numpy-matmul          4e6   1e5  numpy matmul
fftw-batch            16384 128  fftw batch
fftw-2d               4096  384  fftw 2d
lammps-melt           40    10   lammps melt
lammps-unsorted       40    10   lammps unsorted
gromacs-water         10    3    gromacs
openssl-aes           256   2    openssl_speed aes-128-ctr
openssl-sha256        256   2    openssl_speed sha256
md5sum                16    1    filter 500 md5sum
gzip                  16    1    filter 20 gzip -c
bzip2                 16    1    filter 12 bzip2 -c
xz                    16    1    filter 10 xz -0 -c
zstd                  16    1    filter 250 zstd -1 --single-thread -c
TABLE
}

# NAME, the sections of its output that it runs in, and the line that has its rate.
list_hpcc_parts() {
    cat <<'TABLE'
hpcc-stream        StarSTREAM       SingleSTREAM       SingleSTREAM_Triad
hpcc-randomaccess  StarRandomAccess SingleRandomAccess SingleRandomAccess_GUPs
hpcc-dgemm         StarDGEMM        SingleDGEMM        SingleDGEMM_Gflops
hpcc-hpl           HPL              HPL                HPL_Tflops
TABLE
}

prepare_inputs() {
    cc -O2 "$EVALUATION/fftw.c" -o fftw-loop -lfftw3 -lm
    head -c 2M "$(command -v cmake)" >1.bin
    for _ in {1..16}; do cat 1.bin; done >16.bin
    local edge
    for edge in 3 10; do
        printf '%s\n' '#include "oplsaa.ff/forcefield.itp"' '#include "oplsaa.ff/spce.itp"' \
            '[ system ]' water '[ molecules ]' >"$edge.top"
        gmx -nobackup solvate -cs spc216 -box "$edge" -o "$edge.gro" -p "$edge.top"
        gmx -nobackup grompp -f "$EVALUATION/water.mdp" -c "$edge.gro" -p "$edge.top" -o "$edge.tpr" -maxwarn 2
    done
}

# stress UNITS_PER_OPERATION SECONDS OPTION...
stress() {
    stress-ng "${@:3}" --timeout "$2" --metrics-brief 2>&1 |
        awk -v units="$1" '$4 ~ /^(stream|matrix)$/ && $5 ~ /^[0-9]+$/ { print units * $5 / $7 }'
}

stress_stream() {
    stress "$1" "$2" --stream 1 --stream-l3-size "$1K"
}

stress_matrix() {
    stress $(($2 * $2)) "$3" --matrix 1 --matrix-method "$1" --matrix-size "$2"
}

sysbench_memory() {
    sysbench memory --memory-access-mode="$1" --memory-oper="$2" --memory-block-size="$3M" \
        --memory-total-size=0 --time="$4" run | sed -n 's/.*(\([0-9.]*\) MiB.sec).*/\1/p'
}

mbw_copy() {
    mbw -q -t "$1" -n $(($3 * 8000 / $2)) "$2" | awk '$1 == "AVG" { print $(NF - 1) }'
}

numpy() {
    /usr/bin/python3 "$EVALUATION/arrays.py" "$@"
}

fftw() {
    ./fftw-loop "$@"
}

lammps() {
    lmp -log none -in "$EVALUATION/$1.lammps" -var cells "$2" -var steps $(($3 * 600000 / $2 ** 3)) |
        awk '/^Loop time/ { print $9 * $12 / $4 }'
}

gromacs() {
    gmx -nobackup mdrun -s "$1.tpr" -nt 1 -nsteps $(($2 * 25000 / $1 ** 3)) -noconfout 2>&1 |
        awk -v atoms="$(sed -n 2p "$1.gro")" '/^Performance/ { print $2 * atoms }'
}

openssl_speed() {
    openssl speed -evp "$1" -bytes $(($2 << 20)) -seconds "$3" 2>/dev/null | awk 'END { print $2 + 0 }'
}

# filter MIB_PER_SECOND COMMAND... COPIES SECONDS: reads whole files of 2 MiB or of 16 copies of that.
filter() {
    local copies=${*: -2:1} seconds=${*: -1} files=() start=$EPOCHREALTIME
    while ((2 * copies * ${#files[@]} < $1 * seconds)); do
        files+=("$copies.bin")
    done
    "${@:2:$#-3}" "${files[@]}" >/dev/null
    awk "BEGIN { print $copies * ${#files[@]} / ($EPOCHREALTIME - $start) }"
}

# hpcc N: runs all of HPCC's parts. Prints each line of its results after the time that it came at.
hpcc() {
    local start=${EPOCHREALTIME/./} line
    sed -E "s/^[0-9]+( +Ns)/$1\1/; s/^[0-9]+( +[PQ]s)/1\1/" /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt
    : >hpccoutf.txt
    command hpcc &
    tail --pid $! -s 0.1 -n +1 -f hpccoutf.txt | while read -r line; do
        echo "$((${EPOCHREALTIME/./} - start))e-6 $line"
    done
}
