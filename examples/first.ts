import { connect } from 'jg-agent-hq';

const hq = await connect();
const thread = await hq.threads.create({ provider: 'claude' });
const { text } = await thread.send('What does this project do?').result;
console.log(text);
