/** What a scripted provider says of any session that it has saved. */
export const storedSession = (workspaceRoot) => ({
  workspaceRoot,
  name: null,
  preview: null,
  state: 'closed',
  isReadable: true,
  lineage: null,
  createdAt: 0,
  updatedAt: 0,
});
