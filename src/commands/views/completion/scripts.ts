/** Each script passes the line up to the cursor, and reads back a word and a note a line. With none, files complete. */
export const COMPLETION_SCRIPTS = {
  bash: `_orch_complete() {
  local word note
  COMPREPLY=()
  while IFS=$'\\t' read -r word note; do
    COMPREPLY+=("$word")
  done < <("$1" completion --line "\${COMP_LINE:0:COMP_POINT}" 2>/dev/null)
}
complete -o default -F _orch_complete orch taskplane`,

  zsh: `_orch_complete() {
  local -a found
  found=(\${(f)"$(\${words[1]} completion --line "\${(j: :)words[1,CURRENT]}" 2>/dev/null)"})
  found=("\${(@)\${(@)found//:/\\\\:}/$'\\t'/:}")
  _describe orch found || _files
}
(( $+functions[compdef] )) || { autoload -Uz compinit && compinit; }
compdef _orch_complete orch taskplane`,

  fish: `function __orch_complete
  set -l program (commandline -opc)[1]
  set -l found ($program completion --line (commandline -cp | string collect) 2>/dev/null)
  string join \\n -- $found
  set -q found[1]; or __fish_complete_path (commandline -ct)
end
complete -c orch -f -a '(__orch_complete)'
complete -c taskplane -f -a '(__orch_complete)'`,
};
