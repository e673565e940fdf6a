import { describe, expect, test } from "vitest";
import { sourcesOf } from "../../sandbox/compose/sources.ts";
import { HOST_ACCESS } from "../../sandbox/types.ts";
import { COMPOSE, environmentOf, hasCompose, refusalsOf } from "./environment.ts";

const withCompose = (text, { files = {}, ...settings } = {}) =>
  environmentOf({ files: { [COMPOSE]: text, ...files }, network: "public", ...settings });

test.each([
  ["services: { a: { env_file: /etc/passwd } }", 'services.a.env_file: "/etc/passwd" is not a plain path'],
  ["services: { a: { env_file: [{ path: ../tests/x }] } }", "../tests/x"],
  ["x-a: &a { label_file: ~/x }\nservices: { a: { <<: *a } }", "services.a.label_file"],
  [`services: { a: { extends: { file: "\${X:-/etc/x}", service: b } } }`, "services.a.extends"],
  ["services: { a: { extends: { file: sub/base.yaml, service: b } } }", '"../../x" is not a plain path'],
  ["services: { a: { env_file: away } }", "away leads out of the environment's folder"],
  ["include: [https://example.invalid/a.git]", "include: "],
  ["include: [{ path: sub/base.yaml, project_directory: / }]", "project_directory is not supported"],
  ["services: { a: { '<<': { env_file: /etc/passwd } } }", /"<<"|env_file/],
  ["services: &a { a: *a }", COMPOSE],
  ["services: {}\n---\nservices: { a: { env_file: /etc/passwd } }", "line 2"],
  ["services:\n\ta: {}", "line 2"],
  ["- a", "no mapping"],
])("Compose is never shown a way to a host file: %s", (text, reason) => {
  const files = { "sub/base.yaml": "services: { b: { env_file: ../../x } }" };
  const { context } = withCompose(text, { files, links: { away: "/etc/passwd" } });
  expect(() => sourcesOf(context, COMPOSE, "/copies")).toThrow(reason);
});

describe.runIf(hasCompose)("the plan", () => {
  const GUARDED = `
    services:
      main: { privileged: true, cap_add: [SYS_ADMIN, SYS_PTRACE], security_opt: ["seccomp:unconfined"], network_mode: host }
      a:
        build: { context: ., network: host }
        pid: host
        ipc: "container:other"
        devices: [/dev/fuse]
        volumes: ["/var/run/docker.sock:/s", "bound:/b", "theirs:/t", "./data:/d"]
        volumes_from: ["container:other"]
    volumes:
      bound: { driver_opts: { type: none, o: bind, device: / } }
      theirs: { external: true }`;
  const grants = { access: HOST_ACCESS, variables: {} };

  test("names all that a compose file takes of the host, unless the grid allows it", async () => {
    const [refused, allowed, offline] = await refusalsOf("docker", [
      withCompose(GUARDED),
      withCompose(GUARDED, { grants }),
      withCompose(GUARDED, { grants, phasePolicies: [{ network: "no-network" }] }),
    ]);
    const faults = [...refused.matchAll(/[:;] ([^;]*?) needs "allow: \[([\w-]+)\]" in the grid/g)];
    expect(faults.map(([, what, access]) => `${access}: ${what}`).sort()).toEqual([
      "host-mounts: services.a.volumes /var/run/docker.sock",
      "host-mounts: services.a.volumes_from container:other",
      "host-mounts: volumes.bound.driver_opts",
      "host-mounts: volumes.theirs.external",
      "host-namespaces: services.a.build.network host",
      "host-namespaces: services.a.ipc container:other",
      "host-namespaces: services.a.pid host",
      "host-namespaces: services.main.network_mode host",
      "privileged: services.a.devices",
      "privileged: services.main.cap_add SYS_ADMIN",
      "privileged: services.main.privileged",
      "privileged: services.main.security_opt seccomp:unconfined",
    ]);
    expect(allowed).toBeUndefined();
    expect(offline).toBe(`its ${COMPOSE}: services.main.network_mode host would escape the task's network policy`);
  });

  test("leaves a sidecar outside the network policy only if the grid allows it, and main never", async () => {
    const sidecars = (main = "{}") => `
      services: { main: ${main}, far: { image: a, networks: [default] }, deep: { image: a, networks: [back] } }
      networks: { back: { internal: true } }`;
    const phasePolicies = [{ network: "no-network" }];
    const refusals = await refusalsOf("docker", [
      withCompose(sidecars()),
      withCompose(sidecars(), { phasePolicies, grants }),
      withCompose(sidecars(), { phasePolicies }),
      withCompose(sidecars('{ network_mode: "service:far" }'), { phasePolicies, grants }),
    ]);
    expect(refusals).toEqual([
      undefined,
      undefined,
      `its ${COMPOSE}: services.far.networks (a way around the task's network policy) needs "allow: [open-sidecars]" in the grid`,
      `its ${COMPOSE}: services.main.network_mode would escape the task's network policy, through far`,
    ]);
  });

  test("refuses what no grid can allow", async () => {
    const text = `
      services:
        main: { pid: host, volumes: ["../tests:/t"], networks: { fixed: { ipv4_address: 192.0.2.9 }, theirs: } }
        a: { build: { context: .., ssh: [default] }, external_links: [x], secrets: [key, token], configs: [linked] }
      networks: { fixed: { ipam: { config: [{ subnet: 192.0.2.0/24 }] } }, theirs: { external: true } }
      secrets: { key: { file: /etc/passwd }, token: { environment: HOME } }
      configs: { linked: { file: missing } }`;
    const [refusal] = await refusalsOf("docker", [withCompose(text, { grants })]);
    for (const fault of [
      "services.main.pid is not supported",
      "services.main.volumes (../tests) is outside the environment's folder",
      "services.main.networks.fixed.ipv4_address is not supported",
      "services.a.build.context (..) is outside",
      "services.a.build.ssh is not supported",
      "services.a.external_links is not supported",
      "networks.fixed.ipam fixes addresses",
      "networks.theirs.external is not supported",
      "secrets.key.file (/etc/passwd) is outside",
      "secrets.token reads HOME from the host",
      "configs.linked.file: there is no file missing",
    ]) {
      expect(refusal).toContain(fault);
    }
  });

  test("sees through variables, links and other files", async () => {
    const base = "services: { b: { image: b, privileged: true } }";
    const cases = [
      [
        `services: { main: { environment: ["A=$TEST_DIR $HOME \${PATH}"] } }`,
        /reads (HOME, PATH|PATH, HOME) from the host/,
      ],
      ["services: { main: { volumes: ['~/.ssh:/s'] } }", /home folder/],
      ["services: { main: { volumes: ['./away:/s'] } }", /away leads out/],
      ["services: { main: { volumes: ['$HOST_ARTIFACTS_PATH/../..:/s'] } }", /host-mounts/],
      ["services: { main: { privileged: '$ON' } }", /main.privileged needs/],
      ["services: { a: { extends: { file: base.yaml, service: b } } }", /a.privileged needs/],
      ["include: [base.yaml]", /b.privileged needs/],
      ["include: [{ path: sub/nested.yaml }]", /c.cap_add SYS_ADMIN needs/],
      ["services: { main: { network_mode: private } }", /network_mode private needs/],
      ["services: { a: { image: ../x } }", /"..\/x" is not the name of an image/],
      ["services: { main: { colour: red } }", /colour/],
    ];
    const settings = {
      files: {
        "base.yaml": base,
        ".env": "ON=true",
        "sub/.env": "CAP=SYS_ADMIN",
        "sub/c.env": "A=1",
        "sub/nested.yaml":
          "services: { c: { extends: { file: ../base.yaml, service: b }, env_file: [{ path: c.env }], cap_add: [$CAP] } }",
      },
      links: { away: "/etc" },
    };
    const refusals = await refusalsOf(
      "docker",
      cases.map(([text]) => withCompose(text, settings)),
    );
    expect(refusals).toEqual(cases.map(([, reason]) => expect.stringMatching(reason)));
  });
});
