// A cluster is a fact of the machine, like DOCKER_HOST, so a grid, a replay and `clean` all find it the same way.
import { dirname, resolve } from "node:path";
import * as z from "zod";
import { InputError } from "../../support/errors.ts";
import { closedObject } from "../../support/schema.ts";
import { readYamlFile } from "../../support/yaml-file.ts";

const REPOSITORY = /^(localhost|[\w-]+(\.[\w-]+)+|[\w-]+(?=:))(:\d+)?(\/[a-z0-9]+([._-]+[a-z0-9]+)*)+$/;

const word = z.string().trim().min(1);
const labels = z.record(word, z.union([z.string(), z.number(), z.boolean()]).transform(String));

const schema = closedObject({
  // Without a host, Docker would push a private task to its public registry.
  registry: word.regex(REPOSITORY, "must be a repository with its registry's host, as in HOST/team/harnessgrid"),
  kubeconfig: word.optional(),
  context: word.optional(),
  namespace: word.optional(),
  pull_secret: word.optional(),
  runtime_class: word.optional(),
  node_selector: labels.default({}),
  tolerations: z
    .array(closedObject({ key: word, operator: word, value: z.string(), effect: word }).partial())
    .default([]),
  gpu_nodes: z.record(word, labels).default({}),
  private_hosts: z.array(z.union([z.ipv4(), z.cidrv4()], "must be an IPv4 address or CIDR range")).default([]),
  allow: z.array(z.enum(["pod-network", "unlimited-processes"])).default([]),
  node_cache: word.regex(/^\/[^/]/, "must be an absolute path of a folder on the nodes").optional(),
  pending_sec: z.number().positive().max(604_800).default(3_600),
  busybox_image: word.default("busybox:1.37-musl"),
});

export type Settings = z.output<typeof schema> & { file: string };

export function readSettings(): Settings {
  const file = process.env.HARNESSGRID_CLUSTER;
  if (!file) {
    throw new InputError(
      'The kubernetes sandbox needs a registry for its images. Write "registry: HOST/REPOSITORY" in a YAML file, and set HARNESSGRID_CLUSTER to its path.',
    );
  }
  const { value } = readYamlFile(file, schema);
  return { ...value, file, kubeconfig: value.kubeconfig && resolve(dirname(file), value.kubeconfig) };
}
