// #region shown
import { AnomalyDetector } from 'premise/quant';

const detector = new AnomalyDetector({ isCalendar: true });
const { anomaly, changePoint } = detector.push(71.3, Date.now());
const resumed = new AnomalyDetector({ isCalendar: true }, detector.save());
// #endregion

export { anomaly, changePoint, detector, resumed };
