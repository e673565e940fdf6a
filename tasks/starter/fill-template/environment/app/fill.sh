#!/bin/bash
text=$(cat)
while IFS== read name value; do
  text=$(echo "$text" | sed "s/{{$name}}/$value/g")
done <"$1"
echo "$text"
