# The slim image has no git.
FROM node:20-bookworm
WORKDIR /app
COPY app/ ./
