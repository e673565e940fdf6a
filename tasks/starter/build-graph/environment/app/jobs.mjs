export async function runJobs(jobs) {
  const outcomes = [];
  for (const job of jobs) outcomes.push({ status: "done", value: await job.run([]) });
  return outcomes;
}
