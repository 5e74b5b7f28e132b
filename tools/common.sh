# What the scripts in this folder share. They source it.
# shellcheck shell=bash disable=SC2034

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
readonly root
readonly cache=${XDG_CACHE_HOME:-$HOME/.cache}/scull

fail() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# A script's help is the comment at its top.
show_help_if_asked() {
  if [[ ${1:-} == --help || ${1:-} == -h ]]; then
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
    exit
  fi
}

# python_tools NAME REQUIREMENT...: keeps a virtual environment in the cache; prints its bin folder.
python_tools() {
  local home=$cache/tools/$1
  shift
  if [[ $(cat "$home/requirements" 2>/dev/null) != "$*" ]]; then
    python3 -m venv --clear "$home" >&2 || return
    "$home/bin/pip" install --quiet --disable-pip-version-check "$@" >&2 || return
    echo "$*" >"$home/requirements"
  fi
  echo "$home/bin"
}

# The recorded cases of real models that an emulator is quick enough for.
readonly smallest_models=(
  models/{lac_seg/one_character,mtcnn_pnet/6x12x12,mtcnn_rnet/1x24x24,ocr_cls/2x32x100}
  models/{ocr_det_v3/1x32x224,ocr_det_v4/1x32x32,ocr_rec_crnn/1x32x100,ocr_rec_v4/1x48x40}
)
