#compdef belfry
# In ~/.zshrc, after compinit: eval "$(belfry completion zsh)"
_belfry() {
  local -a found
  found=(${(f)"$(belfry complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
  found=(${found%$'\t'})
  found=(${found/$'\t'/:})
  if (($#found)); then _describe belfry found; else _files; fi
}
if [[ $funcstack[1] == _belfry ]]; then _belfry; else compdef _belfry belfry; fi
