export const defaults = {
  port: 8080,
  compress: true,
  banner: "Welcome",
  origins: ["localhost", "intranet"],
  db: { url: "pg://localhost", poolSize: 4, maxIdleSeconds: 30, password: "" },
};
